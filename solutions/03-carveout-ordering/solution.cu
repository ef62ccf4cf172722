// Lab 03: two kernels that fit together, yet run in turn.
#include "lab.cuh"

// The first kernel to reach an idle SM chooses its split, so let the demanding one choose.
void launch_both(const Job& job) {
  tiled<<<job.blocks, kThreads, 0, job.tiled_stream>>>(job.input, job.tiled_output);
  plain<<<job.blocks, kThreads, 0, job.plain_stream>>>(job.input, job.plain_output);
}

// `plain` uses no shared memory, but it arrives first, so it asks on `tiled`'s behalf.
void configure() {
  CUDA_CHECK(cudaFuncSetAttribute(plain, cudaFuncAttributePreferredSharedMemoryCarveout,
                                  cudaSharedmemCarveoutMaxShared));
}
