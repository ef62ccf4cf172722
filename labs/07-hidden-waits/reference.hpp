// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

constexpr int kJobs = 4;
constexpr int kThreads = 256;
constexpr int kKernelMs = 3;

// Each step, slow or quick, scrambles every word once.
inline std::uint32_t expected_word(std::uint32_t seed, std::uint64_t i, int steps) {
  std::uint32_t word = labkit::random_bits(seed, i);
  for (int step = 0; step < steps; ++step) word = labkit::mix(word);
  return word;
}

// The calls that part 1 tries between two launches.
enum class Call { malloc, free, malloc_host, free_host, malloc_async, free_async };
constexpr int kCalls = 6;
constexpr const char* kCallNames[kCalls] = {"cudaMalloc",   "cudaFree",        "cudaMallocHost",
                                            "cudaFreeHost", "cudaMallocAsync", "cudaFreeAsync"};
