// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

constexpr int kThreads = 32;

// Kernel 0 squares its input, and kernel 1 cubes it.
inline std::uint32_t expected_power(std::uint32_t seed, int kernel, std::uint64_t i) {
  const std::uint32_t x = labkit::random_bits(seed, i);
  return kernel == 0 ? x * x : x * x * x;
}
