// Uses the stopwatch that the later labs use.
#include <labkit/timer.cuh>

#include "lab.cuh"

double time_ms(Work work) {
  return labkit::time_on_device(nullptr, work, {.warm_ups = 1, .samples = 5}).median_ms;
}

cudaError_t run_checked(Work work) {
  work();
  const cudaError_t launch = cudaGetLastError();
  if (launch != cudaSuccess) return launch;
  return cudaDeviceSynchronize();
}
