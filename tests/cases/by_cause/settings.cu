// Mistakes in how a process is set up, each of which needs a process of its own.
// device: virtual
#include <cuda.h>

#include <cstdlib>

#include "../scenarios.cuh"

CASE(blocking_launches) {
  if (!fixed) setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  const Streams<4> streams;
  const Stopwatch watch;
  for (int i = 0; i < 4; ++i) busy<<<1, 32, 0, streams[i]>>>(kMillisecond);  // finding: host-sync
  return watch.finish();
}

CASE(queues_chosen_in_main) {
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", fixed ? "8" : "1", 1);
  const Streams<4> streams;
  preload(busy);
  const Stopwatch watch;
  for (int i = 0; i < 8; ++i) {
    busy<<<1, 32, 0, streams[i / 2]>>>(kMillisecond);  // finding: queue-limit
  }
  return watch.finish();
}

__global__ void iterate(int* out, int rounds) {
  float value = *out;
  for (int i = 0; i < rounds; ++i) value = value * 0.999f + 1.0f;
  *out = value;
}

CASE(context_created_after_work) {
  CUcontext contexts[2];
  cudaStream_t streams[2];
  int* results[2];
  cuInit(0);
  for (int i = 0; i < 2; ++i) {
    if (i == 0 || !fixed) cuCtxCreate_v4(&contexts[i], nullptr, 0, 0);
    cuCtxGetCurrent(&contexts[i]);
    streams[i] = make_stream();
    results[i] = device_ints(sizeof(int));
    cudaMemsetAsync(results[i], 0, sizeof(int), streams[i]);
    preload(iterate);
  }
  const Stopwatch watch;
  for (int i = 0; i < 2; ++i) {
    cuCtxSetCurrent(contexts[i]);
    iterate<<<1, 1, 0, streams[i]>>>(results[i], 1'000'000);  // finding: separate-contexts
  }
  cudaStreamSynchronize(streams[0]);
  return watch.finish();
}
