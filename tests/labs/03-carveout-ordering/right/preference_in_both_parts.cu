// Keeps the first order, and mends both parts by preference.
#include "lab.cuh"

void launch_both(const Job& job) {
  configure();
  plain<<<job.blocks, kThreads, 0, job.plain_stream>>>(job.input, job.plain_output);
  tiled<<<job.blocks, kThreads, 0, job.tiled_stream>>>(job.input, job.tiled_output);
}

void configure() {
  CUDA_CHECK(cudaFuncSetAttribute(plain, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
  CUDA_CHECK(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
}
