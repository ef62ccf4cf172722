// fails: too-early.reading first-use.reading
// Starts the clock while the warm-up kernel is still running.
#include "lab.cuh"

double time_ms(Work work) {
  work();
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
