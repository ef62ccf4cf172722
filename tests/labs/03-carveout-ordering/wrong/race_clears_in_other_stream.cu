// fails only: order.ordering
// Clears `plain`'s output in the other stream, which only happens to be in time.
#include <labkit/host_clock.hpp>

#include "lab.cuh"

void launch_both(const Job& job) {
  CUDA_CHECK(cudaMemsetAsync(job.plain_output, 0, sizeof(unsigned), job.tiled_stream));
  tiled<<<job.blocks, kThreads, 0, job.tiled_stream>>>(job.input, job.tiled_output);
  labkit::spin_until(labkit::host_ms() + 0.05);
  plain<<<job.blocks, kThreads, 0, job.plain_stream>>>(job.input, job.plain_output);
}

void configure() {
  CUDA_CHECK(cudaFuncSetAttribute(plain, cudaFuncAttributePreferredSharedMemoryCarveout,
                                  cudaSharedmemCarveoutMaxShared));
}
