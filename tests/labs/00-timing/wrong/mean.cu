// fails only: noise.reading
// Warms up, and then takes a mean, which the slow calls drag up.
#include "lab.cuh"

double time_ms(Work work) {
  work();
  CUDA_CHECK(cudaDeviceSynchronize());
  const double start = host_ms();
  for (int i = 0; i < 10; ++i) work();
  CUDA_CHECK(cudaDeviceSynchronize());
  return (host_ms() - start) / 10;
}

cudaError_t run_checked(Work work) {
  work();
  const cudaError_t launch = cudaGetLastError();
  if (launch != cudaSuccess) return launch;
  return cudaDeviceSynchronize();
}
