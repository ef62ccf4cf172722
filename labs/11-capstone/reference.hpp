// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

constexpr int kFrames = 24;
constexpr int kWidth = 1024;
constexpr int kRows = 1024;  // At scale 1.
constexpr unsigned kBright = 65000;

// A recording's readings have 16 bits, and its column offsets 8.
inline std::uint32_t raw_pixel(std::uint32_t seed, std::uint64_t i) {
  return labkit::random_bits(seed, i) >> 16;
}

inline std::uint32_t column_offset(std::uint32_t seed, std::uint64_t column) {
  return labkit::random_bits(seed + 1, column) >> 24;
}

// Denoising blends each pixel with a neighbour.
inline std::uint32_t expected_pixel(std::uint32_t seed, std::uint64_t i) {
  const auto corrected = [seed](std::uint64_t j) {
    const std::uint32_t raw = raw_pixel(seed, j);
    const std::uint32_t offset = column_offset(seed, j % kWidth);
    return raw > offset ? raw - offset : 0;
  };
  return (3 * corrected(i) + corrected(i ^ 1)) / 4;
}

inline std::uint32_t expected_bright(std::uint32_t seed, std::uint64_t frame, int pixels) {
  std::uint32_t count = 0;
  for (std::uint64_t i = frame * pixels; i < (frame + 1) * pixels; ++i) {
    count += expected_pixel(seed, i) >= kBright ? 1 : 0;
  }
  return count;
}
