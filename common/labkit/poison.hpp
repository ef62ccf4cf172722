/// @file
/// What marks a result as not written. Needs no GPU.
#pragma once

#include <cstdint>

namespace labkit {

/// What Output::poison() leaves in each 32-bit word: NaN as a float, and all ones as an integer.
constexpr std::uint32_t kPoisonWord = ~std::uint32_t{0};

}  // namespace labkit
