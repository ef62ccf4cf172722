#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

using u32 = std::uint32_t;
using u64 = unsigned long long;
using s64 = long long;

constexpr int kBlocks = 3;
constexpr int kBlockThreads = 256;
constexpr int kThreads = kBlocks * kBlockThreads;
constexpr int kInputs = 4;  // Of each kind, for each thread.
constexpr int kOutputWords = 160;
constexpr int kScratchWords = 4096;

/// Random values with the awkward ones mixed in.
struct Inputs {
  u32 words[kInputs][kThreads];
  u64 longs[kInputs][kThreads];
  float floats[kInputs][kThreads];
  double doubles[kInputs][kThreads];
  float tame[kInputs][kThreads];  // Between -4 and 4.
};

struct Outputs {
  u32 words[kOutputWords][kThreads];
  u32 scratch[kScratchWords];
};

/// One thread's view of the inputs and outputs.
struct Lane {
  const Inputs* in;
  Outputs* out;
  int used = 0;

  __device__ int id() const { return blockIdx.x * kBlockThreads + threadIdx.x; }
  __device__ u32 word(int n) const { return in->words[n][id()]; }
  __device__ u64 wide(int n) const { return in->longs[n][id()]; }
  __device__ float real(int n) const { return in->floats[n][id()]; }
  __device__ double precise(int n) const { return in->doubles[n][id()]; }
  __device__ float tame(int n) const { return in->tame[n][id()]; }

  template <class... Values>
  __device__ void put(Values... values) {
    (put_one(values), ...);
  }

 private:
  template <class Value>
  __device__ void put_one(Value value) {
    u32 words[(sizeof value + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (const u32 word : words) out->words[used++][id()] = word;
  }
  // The hardware does not promise which NaN a double-precision operation gives.
  __device__ void put_one(double value) {
    put_one(value == value ? __double_as_longlong(value) : -1LL);
  }
};

struct Entry {
  const char* name;
  void (*kernel)(Lane);
};

inline std::vector<Entry> entries;

#define KERNEL(name)                                                          \
  __global__ void name(Lane);                                                 \
  inline const bool name##_listed = (entries.push_back({#name, name}), true); \
  __global__ void name(Lane t)
