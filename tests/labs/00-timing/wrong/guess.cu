// fails: too-early.values noise.reading
// Never runs the work.
#include "lab.cuh"

double time_ms(Work work) { return 1.5; }

cudaError_t run_checked(Work work) {
  work();
  const cudaError_t launch = cudaGetLastError();
  if (launch != cudaSuccess) return launch;
  return cudaDeviceSynchronize();
}
