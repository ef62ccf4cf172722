// The smallest useful CUDA program. Its build is the unit that the tool's times are given in.
#include <cstdio>

__global__ void square(int* values) { values[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
  int* values = nullptr;
  int last = 0;
  cudaMalloc(&values, 32 * sizeof(int));
  square<<<1, 32>>>(values);
  cudaMemcpy(&last, values + 31, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(values);
  std::printf("%d\n", last);
  return 0;
}
