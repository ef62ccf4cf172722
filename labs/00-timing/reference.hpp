// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

inline std::uint32_t expected_result(std::uint32_t seed) { return labkit::mix(seed); }

// One use of the exercise's stopwatch.
struct Reading {
  double true_ms;
  double read_ms;
};
