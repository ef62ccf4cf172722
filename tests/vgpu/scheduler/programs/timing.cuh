// What the timing programs share.
#pragma once

#include <cuda_runtime.h>
#include <time.h>

#include <algorithm>
#include <vector>

constexpr int kKiB = 1024;
constexpr int kMiB = 1024 * kKiB;

__device__ inline unsigned long long device_ns() {
  unsigned long long ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

__device__ inline void hold_for(int microseconds) {
  const auto start = device_ns();
  while (device_ns() - start < 1000ULL * microseconds) __nanosleep(500);
}

__global__ void hold(int microseconds) { hold_for(microseconds); }

inline double host_us() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec * 1e-3;
}

// From an idle device to an idle device.
template <class Issue>
double elapsed_us(Issue issue) {
  cudaDeviceSynchronize();
  const double start = host_us();
  issue();
  cudaDeviceSynchronize();
  return host_us() - start;
}

template <class Sample>
double median_of(int samples, Sample sample) {
  std::vector<double> values(samples);
  for (auto& value : values) value = sample();
  std::sort(values.begin(), values.end());
  return values[samples / 2];
}

template <class... Kernels>
void preload(Kernels... kernels) {
  cudaFuncAttributes attributes;
  (cudaFuncGetAttributes(&attributes, kernels), ...);
}

template <class T = char>
T* on_device(size_t count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  return memory;
}

inline char* pinned(size_t bytes) {
  char* memory = nullptr;
  cudaMallocHost(&memory, bytes);
  return memory;
}
