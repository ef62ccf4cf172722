// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

constexpr int kWarp = 32;

// Both kernels repeat x = x * kMultiplier + kIncrement: one by arithmetic, and one by looking the
// next x up in a table.
constexpr std::uint32_t kMultiplier = 1664525;
constexpr std::uint32_t kIncrement = 1013904223;

// The result of that many repeats, by repeated squaring.
inline std::uint32_t advanced(std::uint32_t x, int repeats) {
  std::uint32_t multiplier = kMultiplier;
  std::uint32_t increment = kIncrement;
  for (; repeats > 0; repeats /= 2) {
    if (repeats % 2 == 1) x = x * multiplier + increment;
    increment *= multiplier + 1;
    multiplier *= multiplier;
  }
  return x;
}

// One row of part 1's table.
struct Trial {
  int walkers;
  int steps;
  double predicted_ns;
};
