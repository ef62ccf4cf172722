// device: virtual
#include "../scenarios.cuh"

__global__ void clear(int* data, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] = 0;  // finding: out-of-bounds
}

CASE(size_in_elements) {
  int* data = device_ints(fixed ? 1000 * sizeof(int) : 1000);
  clear<<<4, 256>>>(data, 1000);
  return cudaDeviceSynchronize();
}

CASE(launch_after_free) {
  int* data = device_ints(128);
  if (!fixed) cudaFree(data);
  work<<<1, 32>>>(data, 0);  // finding: out-of-bounds
  return cudaDeviceSynchronize();
}

__global__ void await(const volatile int* flag) {
  while (*flag == 0) continue;
}
__global__ void announce(volatile int* flag) { *flag = 1; }

CASE(flag_set_later_in_the_stream) {
  int* flag = device_ints(sizeof(int));
  cudaMemset(flag, 0, sizeof(int));
  if (fixed) announce<<<1, 1>>>(flag);
  await<<<1, 1>>>(flag);  // finding: deadlock
  if (!fixed) announce<<<1, 1>>>(flag);
  return cudaDeviceSynchronize();
}

__global__ void meet(unsigned* arrived) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrived, 1);
  while (*static_cast<volatile unsigned*>(arrived) < gridDim.x) continue;
}

CASE(barrier_across_too_many_blocks) {
  int* arrived = device_ints(sizeof(int));
  cudaMemset(arrived, 0, sizeof(int));
  const int blocks = sm_count() * (fixed ? 1 : 40);
  meet<<<blocks, 32>>>(reinterpret_cast<unsigned*>(arrived));  // finding: deadlock
  return cudaDeviceSynchronize();
}
