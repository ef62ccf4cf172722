// fails only: order.overlap order.speed
// The right order, but in one stream.
#include "lab.cuh"

void launch_both(const Job& job) {
  tiled<<<job.blocks, kThreads, 0, job.tiled_stream>>>(job.input, job.tiled_output);
  plain<<<job.blocks, kThreads, 0, job.tiled_stream>>>(job.input, job.plain_output);
}

void configure() {
  CUDA_CHECK(cudaFuncSetAttribute(plain, cudaFuncAttributePreferredSharedMemoryCarveout,
                                  cudaSharedmemCarveoutMaxShared));
}
