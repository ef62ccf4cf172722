// Lab 05: choose which SMs a kernel gets.
#include "lab.cuh"

// One block for each SM that a kernel is meant to have. Each block goes where there is most room:
// `major` and `minor` to empty SMs, and then `filler` beside the smaller blocks of `major`.
void launch_all(const Job& job) {
  const Task &major = job.major, &minor = job.minor, &filler = job.filler;
  major_kernel<<<major.sms, major.items / major.sms, 0, major.stream>>>(major);
  minor_kernel<<<minor.sms, minor.items / minor.sms, 0, minor.stream>>>(minor);
  filler_kernel<<<filler.sms, filler.items / filler.sms, 0, filler.stream>>>(filler);
}

// Makes a green context from some SMs of device 0. Work in the stream returned runs only on those.
cudaStream_t stream_on(CUdevResource sms) {
  CUdevResourceDesc description;
  CUgreenCtx context;
  CUstream stream;
  CUDA_CHECK(cuDevResourceGenerateDesc(&description, &sms, 1));
  CUDA_CHECK(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CUDA_CHECK(cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0));
  return stream;
}

// A green context keeps its own work in. To keep the bulk work out, it needs one as well.
Streams make_streams() {
  CUdevResource all, few, rest;
  unsigned groups = 1;
  CUDA_CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  CUDA_CHECK(cuDevSmResourceSplitByCount(&few, &groups, &all, &rest, 0, 1));
  return {.bulk = stream_on(rest), .urgent = stream_on(few)};
}
