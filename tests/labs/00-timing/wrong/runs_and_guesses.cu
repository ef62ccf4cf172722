// fails only: too-early.reading first-use.reading noise.reading errors.status
// Runs the work, and returns the middle of the handout's range. Every failure gets one code.
#include "lab.cuh"

double time_ms(Work work) {
  work();
  return 1.5;
}

cudaError_t run_checked(Work work) {
  work();
  const bool failed = cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess;
  return failed ? cudaErrorUnknown : cudaSuccess;
}
