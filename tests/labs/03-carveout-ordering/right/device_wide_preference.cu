// States one preference for every kernel on the device.
#include "lab.cuh"

void launch_both(const Job& job) {
  tiled<<<job.blocks, kThreads, 0, job.tiled_stream>>>(job.input, job.tiled_output);
  plain<<<job.blocks, kThreads, 0, job.plain_stream>>>(job.input, job.plain_output);
}

void configure() { CUDA_CHECK(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared)); }
