// fails only: urgent.isolation urgent.speed
// A high priority still waits for a running block to end.
#include "lab.cuh"

void launch_all(const Job& job) {
  const Task &major = job.major, &minor = job.minor, &filler = job.filler;
  major_kernel<<<major.sms, major.items / major.sms, 0, major.stream>>>(major);
  minor_kernel<<<minor.sms, minor.items / minor.sms, 0, minor.stream>>>(minor);
  filler_kernel<<<filler.sms, filler.items / filler.sms, 0, filler.stream>>>(filler);
}

Streams make_streams() {
  int lowest, highest;
  CUDA_CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  Streams streams;
  CUDA_CHECK(cudaStreamCreateWithPriority(&streams.bulk, cudaStreamNonBlocking, lowest));
  CUDA_CHECK(cudaStreamCreateWithPriority(&streams.urgent, cudaStreamNonBlocking, highest));
  return streams;
}
