// What the self-checking programs share. They are ordinary CUDA, and pass on a real GPU too.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>

inline int failures = 0;

inline void expect_equal(long long actual, long long expected, const char* text, int line) {
  if (actual == expected) return;
  std::printf("line %d: %s is %lld, not %lld\n", line, text, actual, expected);
  ++failures;
}

#define EXPECT_EQ(actual, expected) expect_equal(actual, expected, #actual, __LINE__)
#define EXPECT(condition) EXPECT_EQ(static_cast<bool>(condition), true)
#define OK(call) expect_equal(call, 0, #call, __LINE__)
#define FAILS(call, error) (expect_equal(call, error, #call, __LINE__), cudaGetLastError())

#if CUDART_VERSION >= 13000
#define FROM_CUDA_13(...) __VA_ARGS__
#else
#define FROM_CUDA_13(...)
#endif

struct Scenario {
  const char* name;
  void (*run)();
};

/// Runs the scenarios that the arguments name.
inline int run_scenarios(int argc, char** argv, std::initializer_list<Scenario> scenarios) {
  int found = 0;
  for (int i = 1; i < argc; ++i) {
    for (const Scenario& scenario : scenarios) {
      if (std::strcmp(argv[i], scenario.name) != 0) continue;
      scenario.run();
      ++found;
    }
  }
  EXPECT_EQ(found, argc - 1);
  return failures == 0 ? 0 : 1;
}

extern "C" __global__ void store(int* cell, int value) { *cell = value; }
extern "C" __global__ void add(int* cell, int value) { *cell += value; }

__device__ inline unsigned long long now_ns() {
  unsigned long long ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

__global__ void wait_for_flag(const volatile int* flag) {
  constexpr unsigned long long kLimit = 200'000'000;
  const auto start = now_ns();
  while (*flag == 0 && now_ns() - start < kLimit) {
  }
}

inline int* device_cells(int count = 1) {
  int* cells = nullptr;
  OK(cudaMalloc(&cells, count * sizeof(int)));
  OK(cudaMemset(cells, 0, count * sizeof(int)));
  OK(cudaDeviceSynchronize());
  return cells;
}

inline int value_of(const int* cell) {
  int value = -1;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreateWithFlags(&event, flags));
  return event;
}

inline cudaError_t copy_batch(void** to, void** from, size_t* bytes, size_t count,
                              cudaMemcpyAttributes* attributes, size_t* firsts, size_t groups,
                              cudaStream_t stream) {
#if CUDART_VERSION >= 13000
  return cudaMemcpyBatchAsync(to, from, bytes, count, attributes, firsts, groups, stream);
#else
  size_t failed;
  return cudaMemcpyBatchAsync(to, from, bytes, count, attributes, firsts, groups, &failed, stream);
#endif
}

/// Holds a stream until it is opened, so that an ordering is tested without a time threshold.
class Gate {
 public:
  Gate() {
    OK(cudaMallocHost(&flag_, sizeof(int)));
    *flag_ = 0;
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, store));
    OK(cudaFuncGetAttributes(&attributes, add));
  }

  void hold(cudaStream_t stream) const { wait_for_flag<<<1, 1, 0, stream>>>(flag_); }
  void open() const { *static_cast<volatile int*>(flag_) = 1; }

 private:
  int* flag_ = nullptr;
};
