// A stream-ordered free follows only its own stream, not another stream that still uses the memory.
// device: virtual
#include "../case.cuh"

__global__ void use(int* scratch) {
  wait_for(kMillisecond);
  scratch[threadIdx.x] = 1;
}

int main(int argc, char** argv) {
  const auto owner = make_stream(), borrower = make_stream();
  int* scratch;
  cudaMallocAsync(&scratch, 32 * sizeof(int), owner);
  preload(use);
  const Stopwatch watch;
  use<<<1, 32, 0, borrower>>>(scratch);
  cudaFreeAsync(scratch, wants_fix(argc, argv) ? borrower : owner);  // finding: stream-race
  return watch.finish();
}
