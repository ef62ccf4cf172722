// Kernels of different kinds, for timing.
#pragma once

#include "timing.cuh"

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T>
__global__ void stream_copy(T* to, const T* from, int count) {
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) to[i] = from[i];
}

// With one chain and few warps it is bound by latency, and otherwise by rate.
template <class T, int kChains>
__global__ void multiply_add(T* out, int steps, T factor) {
  T values[kChains];
  for (int c = 0; c < kChains; ++c) values[c] = threadIdx.x + c;
#pragma unroll 16
  for (int i = 0; i < steps; ++i) {
    for (int c = 0; c < kChains; ++c) values[c] = values[c] * factor + factor;
  }
  T sum = 0;
  for (int c = 0; c < kChains; ++c) sum += values[c];
  out[thread_index()] = sum;
}

// One cycle through a table whose size is a power of two.
__global__ void link_table(unsigned* table, unsigned size) {
  for (unsigned i = thread_index(); i < size; i += gridDim.x * blockDim.x) {
    table[i] = (i * 1664525U + 1013904223U) & (size - 1);
  }
}

__global__ void chase(unsigned* out, const unsigned* table, unsigned size, int steps,
                      unsigned offset) {
  unsigned at = (thread_index() + offset) * 2654435761U & (size - 1);
  for (int i = 0; i < steps; ++i) at = table[at];
  out[thread_index()] = at;
}

template <int kChains>
__global__ void sines(float* out, int steps) {
  float values[kChains];
  for (int c = 0; c < kChains; ++c) values[c] = threadIdx.x + c;
  for (int i = 0; i < steps; ++i) {
    for (int c = 0; c < kChains; ++c) values[c] = __sinf(values[c]);
  }
  float sum = 0;
  for (int c = 0; c < kChains; ++c) sum += values[c];
  out[thread_index()] = sum;
}

__global__ void roots_and_quotients(float* out, int steps) {
  float value = threadIdx.x + 2;
  for (int i = 0; i < steps; ++i) value = (value + 3) / sqrtf(value);
  out[thread_index()] = value;
}

__global__ void saxpy(float* y, const float* x) { y[thread_index()] += 2 * x[thread_index()]; }

__global__ void atomic_sum(float* sum) { atomicAdd(sum, threadIdx.x); }

__global__ void block_sums(float* sums, const float* in) {
  __shared__ float partial[256];
  partial[threadIdx.x] = in[thread_index()];
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__device__ inline int row() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void stencil(float* out, const float* in, int width) {
  const int at = (row() + 1) * width + thread_index();
  out[at] = in[at - width] + in[at - 1] + in[at + 1] + in[at + width] - 4 * in[at];
}

__global__ void transpose(float* out, const float* in, int width) {
  out[thread_index() * width + row()] = in[row() * width + thread_index()];
}

constexpr int kTile = 32;

// A corner of the square of a matrix.
__global__ void tiled_product(float* out, const float* in, int width) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  float sum = 0;
  for (int tile = 0; tile < width; tile += kTile) {
    left[threadIdx.y][threadIdx.x] = in[row() * width + tile + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = in[(tile + threadIdx.y) * width + thread_index()];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  out[row() * width + thread_index()] = sum;
}
