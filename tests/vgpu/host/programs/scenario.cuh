// What the host's test programs share. Each takes a scenario's name, and "fixed" for its cure.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

constexpr int kCount = 1024;
constexpr size_t kBytes = kCount * sizeof(int);
constexpr unsigned long long kMillisecond = 1'000'000;

inline bool is_fixed = false;

#define REQUIRE(condition)                                         \
  do {                                                             \
    if (!(condition)) {                                            \
      std::printf("line %d: %s is false\n", __LINE__, #condition); \
      std::exit(3);                                                \
    }                                                              \
  } while (false)

__device__ inline void wait_for(unsigned long long duration) {
  unsigned long long start;
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < duration);
}

__global__ void busy(unsigned long long duration) { wait_for(duration); }
__global__ void fill(int* data, int value) { data[threadIdx.x] = value; }
__global__ void add_one(const int* from, int* to) { to[threadIdx.x] = from[threadIdx.x] + 1; }

inline cudaStream_t make_stream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

inline int* on_device() {
  int* data;
  cudaMalloc(&data, kBytes);
  return data;
}

inline int* pinned() {
  int* data;
  cudaMallocHost(&data, kBytes);
  for (int i = 0; i < kCount; ++i) data[i] = 0;
  return data;
}

inline void sync_if_fixed(cudaStream_t stream) {
  if (is_fixed) cudaStreamSynchronize(stream);
}

struct Scenario {
  const char* name;
  void (*run)();
};
#define SCENARIO(name) \
  Scenario { #name, name }

inline int run_scenario(int argc, char** argv, std::initializer_list<Scenario> scenarios) {
  is_fixed = argc > 2;
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, busy);
  cudaFuncGetAttributes(&attributes, fill);
  cudaFuncGetAttributes(&attributes, add_one);
  for (const Scenario& scenario : scenarios) {
    if (std::strcmp(scenario.name, argv[1]) != 0) continue;
    scenario.run();
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
  }
  return 4;
}
