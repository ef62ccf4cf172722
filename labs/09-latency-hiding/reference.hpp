// What the harness and the checks agree on.
#pragma once

#include <algorithm>
#include <labkit/poison.hpp>
#include <labkit/random.hpp>

// Walking and crunching both repeat x = x * multiplier + increment: crunching by arithmetic, and
// walking by looking the next x up in a table. That lets the checks work out the results quickly.
struct Generator {
  std::uint32_t multiplier;
  std::uint32_t increment;

  // These forms visit every number before they repeat one.
  static Generator from(std::uint32_t seed) { return {1664525, labkit::random_bits(~seed, 0) | 1}; }

  // The result of that many repeats, by repeated squaring.
  std::uint32_t advanced(std::uint32_t x, int repeats) const {
    for (Generator leap = *this; repeats > 0; repeats /= 2) {
      if (repeats % 2 == 1) x = x * leap.multiplier + leap.increment;
      leap = {leap.multiplier * leap.multiplier, leap.increment * (leap.multiplier + 1)};
    }
    return x;
  }

  // The sum of the places that a walk arrives at, in a table whose size is a power of two.
  std::uint32_t sum_of_walk(std::uint32_t x, int steps, std::uint32_t last_index) const {
    std::uint32_t sum = 0;
    for (int step = 0; step < steps; ++step) {
      x = x * multiplier + increment;
      sum += x & last_index;
    }
    return sum;
  }
};

// Parts 2 to 4 are tried once more, untimed, with sizes that nothing divides. Most GPUs have an
// even number of SMs, which would hide a grid that is rounded down, and the timed runs take a round
// number of steps, which would hide an unrolled loop's missing end.
constexpr int kOddSteps = 7;

inline int odd_sms(int device_sms) { return std::min(13, (device_sms - 1) | 1); }

// That run's results in parts 2 and 3, in one array: the crunched words, the walkers' ends, and
// then spare words, which show a walker too many.
struct OddResults {
  std::size_t crunched_words;
  std::size_t walkers;

  std::uint32_t expected(std::uint32_t seed, std::size_t i, std::uint32_t last_index) const {
    const auto advanced = [seed](std::size_t input) {
      return Generator::from(seed).advanced(labkit::random_bits(seed, input), kOddSteps);
    };
    if (i < crunched_words) return advanced(i);
    return i - crunched_words < walkers ? advanced(i - crunched_words) & last_index
                                        : labkit::kPoisonWord;
  }
};

// Part 4.
inline std::uint32_t expected_sum(std::uint32_t seed, std::size_t list, int steps,
                                  std::uint32_t last_index) {
  return Generator::from(seed).sum_of_walk(labkit::random_bits(seed, list), steps, last_index);
}

// Part 1. The examples come first: the check prints them, and they earn nothing.
constexpr std::size_t kExampleTrials = 2;

// The rule is asked about each of the other trials on this many made-up devices.
constexpr int kMadeUpDevices = 4;

// It is also asked about a device whose two limits meet at 10,000 walkers. These are not run.
constexpr double kCornerLatencyNs = 500;
constexpr double kCornerLoadsPerNs = 20;
constexpr int kWalkersNearCorner[] = {3000,  4000,  5000,  6000,  7000,  8500,
                                      10000, 12000, 14000, 17000, 20000, 25000};

struct Trial {
  int walkers;
  int steps;
  double predicted_ns[kMadeUpDevices];  // An example has only the first.
};
