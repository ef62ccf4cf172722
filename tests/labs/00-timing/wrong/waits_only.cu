// fails only: first-use.reading noise.reading
// Waits for the kernel, and trusts the very first call.
#include "lab.cuh"

double time_ms(Work work) {
  const double start = host_ms();
  work();
  CUDA_CHECK(cudaDeviceSynchronize());
  return host_ms() - start;
}

cudaError_t run_checked(Work work) {
  work();
  const cudaError_t launch = cudaGetLastError();
  if (launch != cudaSuccess) return launch;
  return cudaDeviceSynchronize();
}
