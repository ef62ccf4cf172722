// fails only: order.overlap order.speed
// The right order, with a wait in between.
#include "lab.cuh"

void launch_both(const Job& job) {
  tiled<<<job.blocks, kThreads, 0, job.tiled_stream>>>(job.input, job.tiled_output);
  CUDA_CHECK(cudaDeviceSynchronize());
  plain<<<job.blocks, kThreads, 0, job.plain_stream>>>(job.input, job.plain_output);
}

void configure() {
  CUDA_CHECK(cudaFuncSetAttribute(plain, cudaFuncAttributePreferredSharedMemoryCarveout,
                                  cudaSharedmemCarveoutMaxShared));
}
