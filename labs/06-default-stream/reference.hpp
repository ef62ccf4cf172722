// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

constexpr int kJobs = 4;
constexpr int kThreads = 256;
constexpr int kKernelMs = 3;

// Each job adds up kThreads words of the input. In part 3 the library decodes them first.
inline std::uint32_t expected_sum(std::uint32_t seed, std::uint64_t job, bool decoded) {
  std::uint32_t sum = 0;
  for (int i = 0; i < kThreads; ++i) {
    const std::uint32_t word = labkit::random_bits(seed, job * kThreads + i);
    sum += decoded ? labkit::mix(word) : word;
  }
  return sum;
}
