// A kernel is loaded at its first launch, and the load waits for running kernels.
#include "../case.cuh"

__global__ void newcomer() { wait_for(10 * kMillisecond); }

int main(int argc, char** argv) {
  const auto first = make_stream(), second = make_stream();
  preload(busy);
  if (wants_fix(argc, argv)) preload(newcomer);
  const Stopwatch watch;
  busy<<<1, 32, 0, first>>>(10 * kMillisecond);
  newcomer<<<1, 32, 0, second>>>();  // finding: lazy-loading
  return watch.finish();
}
