// A translation unit of its own, and so a module of its own.
#include "work.cuh"

__global__ void cube(const unsigned* input, unsigned* output) {
  const unsigned x = input[threadIdx.x];
  work();
  output[threadIdx.x] = x * x * x;
}
