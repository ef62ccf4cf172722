// cudaMemset returns at once and runs in the default stream, which a non-blocking stream ignores.
#include "../case.cuh"

__global__ void count(int* bins) { atomicAdd(&bins[threadIdx.x % 16], 1); }

int main(int argc, char** argv) {
  const auto stream = make_stream();
  int* bins;
  cudaMalloc(&bins, 16 * sizeof(int));
  preload(count);
  const Stopwatch watch;
  if (wants_fix(argc, argv))
    cudaMemsetAsync(bins, 0, 16 * sizeof(int), stream);
  else
    cudaMemset(bins, 0, 16 * sizeof(int));
  count<<<4, 256, 0, stream>>>(bins);  // finding: stream-race
  return watch.finish();
}
