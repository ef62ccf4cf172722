// Kernels that are each bound by one limit.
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

__global__ void chase(unsigned* out, const unsigned* table, unsigned size, int steps) {
  unsigned at = thread_index() * 2654435761U & (size - 1);
  for (int i = 0; i < steps; ++i) at = table[at];
  out[thread_index()] = at;
}
