// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

constexpr int kSamples = 2048;
constexpr int kThreads = 256;

inline int sample(std::uint32_t seed, int i) { return labkit::random_bits(seed, i) % 1000; }

inline int expected_sum(std::uint32_t seed, int first, int count) {
  int sum = 0;
  for (int i = first; i < first + count; ++i) sum += sample(seed, i);
  return sum;
}

// The average of a sample and its neighbours, less the mean of the whole signal.
inline int expected_smooth(std::uint32_t seed, int total, int i) {
  const int left = sample(seed, i > 0 ? i - 1 : i);
  const int right = sample(seed, i < kSamples - 1 ? i + 1 : i);
  return (left + sample(seed, i) + right) / 3 - total / kSamples;
}

// Part 2's next batch is another sequence.
inline int next_sample(std::uint32_t seed, int i) { return sample(seed + 1, i); }
