// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

constexpr int kFrameWords = 64 * 1024;
constexpr int kHeaderWords = 128;

// `process` scrambles each frame's header, and leaves the rest as it is.
inline std::uint32_t expected_word(std::uint32_t seed, std::uint64_t i) {
  const std::uint32_t word = labkit::random_bits(seed, i);
  return i % kFrameWords < kHeaderWords ? labkit::mix(word) : word;
}

// One row of part 1's table.
struct Trial {
  double kernel_ms;
  double copy_ms;
  double streams;
  double measured_ms;
  double predicted_ms;
};
