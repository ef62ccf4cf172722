// Lab 00: a stopwatch that tells the truth. Read README.md first.
// Check your work with: ./overlap check 00
#include "lab.cuh"

// Parts 1 to 3. How long does the GPU usually take over `work`, in milliseconds?
double time_ms(Work work) {
  // TODO 1: this stops the clock too early.
  // TODO 2: the first call costs far more than the later ones.
  // TODO 3: now and then a call is slow, through no fault of the work.
  const double start = host_ms();
  work();
  return host_ms() - start;
}

// Part 4. Runs `work` once. Returns cudaSuccess only if it did succeed, and otherwise the error.
cudaError_t run_checked(Work work) {
  // TODO 4: this misses one of the two ways in which a kernel can fail.
  work();
  return cudaGetLastError();
}
