// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

constexpr int kThreads = 256;
constexpr int kTileWords = 8 * 1024;

inline std::uint32_t expected_plain(std::uint32_t seed, std::uint64_t i) {
  return labkit::mix(labkit::random_bits(seed, kTileWords + i));
}

// The input starts with a table, in which each of the later words is looked up.
inline std::uint32_t expected_tiled(std::uint32_t seed, std::uint64_t i) {
  return labkit::random_bits(seed, labkit::random_bits(seed, kTileWords + i) % kTileWords);
}
