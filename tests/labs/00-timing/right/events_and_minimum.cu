// Times with events, and reports the fastest of three calls.
#include <labkit/stream.hpp>

#include "lab.cuh"

double time_ms(Work work) {
  const labkit::Event start, stop;
  float fastest = 1e9F;
  for (int i = 0; i < 3; ++i) {
    CUDA_CHECK(cudaEventRecord(start));
    work();
    CUDA_CHECK(cudaEventRecord(stop));
    CUDA_CHECK(cudaEventSynchronize(stop));
    float ms;
    CUDA_CHECK(cudaEventElapsedTime(&ms, start, stop));
    fastest = std::min(fastest, ms);
  }
  return fastest;
}

cudaError_t run_checked(Work work) {
  work();
  cudaDeviceSynchronize();
  return cudaGetLastError();
}
