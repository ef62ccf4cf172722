// Kernels of many kinds, for timing the executor against plain loops.

#include "elements.hpp"

#define KERNEL extern "C" __global__ void

__device__ inline int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int row_id() { return blockIdx.y * blockDim.y + threadIdx.y; }

KERNEL saxpy(float* y, const float* x, int n) {
  const int i = thread_id();
  if (i < n) y[i] = 1.5F * x[i] + y[i];
}

KERNEL stencil(float* out, const float* in, int side) {
  const int x = thread_id();
  const int y = row_id();
  if (x < 1 || y < 1 || x >= side - 1 || y >= side - 1) return;
  const int i = y * side + x;
  out[i] = 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
}

KERNEL reduction(float* total, const float* in, int n) {
  __shared__ float partial[256];
  partial[threadIdx.x] = thread_id() < n ? in[thread_id()] : 0;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

KERNEL interleaved_reduction(float* total, const float* in, int n) {
  __shared__ float partial[256];
  partial[threadIdx.x] = thread_id() < n ? in[thread_id()] : 0;
  __syncthreads();
  for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
    if (threadIdx.x % (2 * gap) == 0) partial[threadIdx.x] += partial[threadIdx.x + gap];
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

KERNEL shuffle_reduction(float* total, const float* in, int n) {
  float sum = thread_id() < n ? in[thread_id()] : 0;
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0U, sum, gap);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

KERNEL naive_product(float* out, const float* a, const float* b, int side) {
  float sum = 0;
  for (int k = 0; k < side; ++k) sum += a[row_id() * side + k] * b[k * side + thread_id()];
  out[row_id() * side + thread_id()] = sum;
}

KERNEL tiled_product(float* out, const float* a, const float* b, int side) {
  constexpr int kTile = 16;
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const int row = blockIdx.y * kTile + threadIdx.y;
  const int column = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < side; start += kTile) {
    left[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  out[row * side + column] = sum;
}

KERNEL fma_chain(float* values, int steps) {
  float value = values[thread_id()];
  for (int step = 0; step < steps; ++step) value = value * 0.999F + 0.5F;
  values[thread_id()] = value;
}

KERNEL gather(float* out, const float* in, const unsigned* indices) {
  out[thread_id()] = in[indices[thread_id()]];
}

KERNEL histogram(unsigned* bins, const unsigned* in, int n) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_id(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[in[i] % 256], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

KERNEL integer_hash(unsigned* values, int rounds) {
  unsigned value = values[thread_id()];
  for (int round = 0; round < rounds; ++round) value = (value ^ value >> 15) * 0x2C1B3C6D + round;
  values[thread_id()] = value;
}

KERNEL smooth(float* out, const float* in, int n) {
  float level = 0;
  for (int i = 0; i < n; ++i) out[i] = level = 0.5F * level + in[i];
}

KERNEL scan(float* out, const float* in) {
  __shared__ float sums[256];
  sums[threadIdx.x] = in[thread_id()];
  for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
    __syncthreads();
    const float before = threadIdx.x >= gap ? sums[threadIdx.x - gap] : 0;
    __syncthreads();
    sums[threadIdx.x] += before;
  }
  out[thread_id()] = sums[threadIdx.x];
}

KERNEL transpose(float* out, const float* in, int side) {
  out[thread_id() * side + row_id()] = in[row_id() * side + thread_id()];
}

KERNEL rgb_to_grey(unsigned char* out, const unsigned char* rgb) {
  const int i = thread_id();
  out[i] = (54 * rgb[3 * i] + 183 * rgb[3 * i + 1] + 19 * rgb[3 * i + 2]) / 256;
}

KERNEL sparse_product(float* y, const int* starts, const int* columns, const float* values,
                      const float* x) {
  const int row = thread_id();
  float sum = 0;
  for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * x[columns[at]];
  y[row] = sum;
}

KERNEL mandelbrot(int* out, int side) {
  out[row_id() * side + thread_id()] = steps_to_escape(thread_id(), row_id(), side);
}

KERNEL bitonic_step(unsigned* keys, unsigned gap, unsigned run) {
  order_pair(keys, thread_id(), gap, run);
}

KERNEL blur(unsigned char* out, const unsigned char* in, int side) {
  out[row_id() * side + thread_id()] = blurred(in, thread_id(), row_id(), side);
}

KERNEL wait(unsigned long long nanoseconds) {
  unsigned long long start, time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  while (time - start < nanoseconds);
}
