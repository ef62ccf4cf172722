/// @file
/// Seeded inputs. Each element is a function of the seed and its index alone, so a kernel, the host
/// and a checker in another process all get the same values.
#pragma once

#include <cstdint>

/// Marks a function for both host and device, in a header that plain C++ includes too.
#ifdef __CUDACC__
#define LABKIT_HOST_DEVICE __host__ __device__
#else
#define LABKIT_HOST_DEVICE
#endif

namespace labkit {

/// Stirs 32 bits, one to one.
LABKIT_HOST_DEVICE constexpr std::uint32_t mix(std::uint32_t bits) {
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

/// Element `index` of the sequence of random bits that `seed` names.
LABKIT_HOST_DEVICE constexpr std::uint32_t random_bits(std::uint32_t seed, std::uint64_t index) {
  return mix(mix(seed) + 0x9e3779b9U * static_cast<std::uint32_t>(index + 1));
}

/// The same sequence as numbers from 0 up to, but not including, 1.
LABKIT_HOST_DEVICE constexpr float random_float(std::uint32_t seed, std::uint64_t index) {
  return static_cast<float>(random_bits(seed, index) >> 8) * 0x1p-24F;
}

/// Fills host memory with the first `count` elements of the sequence.
inline void fill_random(std::uint32_t* values, std::uint64_t count, std::uint32_t seed) {
  for (std::uint64_t i = 0; i < count; ++i) values[i] = random_bits(seed, i);
}

/// The same, with numbers from 0 to 1.
inline void fill_random(float* values, std::uint64_t count, std::uint32_t seed) {
  for (std::uint64_t i = 0; i < count; ++i) values[i] = random_float(seed, i);
}

}  // namespace labkit
