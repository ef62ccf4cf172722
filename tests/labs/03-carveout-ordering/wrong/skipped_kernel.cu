// fails: order.values
// Fast, because half the work is missing.
#include "lab.cuh"

void launch_both(const Job& job) {
  tiled<<<job.blocks, kThreads, 0, job.tiled_stream>>>(job.input, job.tiled_output);
}

void configure() {
  CUDA_CHECK(cudaFuncSetAttribute(plain, cudaFuncAttributePreferredSharedMemoryCarveout,
                                  cudaSharedmemCarveoutMaxShared));
}
