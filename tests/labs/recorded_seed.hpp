#pragma once

#include <cstdint>

namespace overlap {

/// The seed of every run under recorded/.
inline constexpr std::uint32_t kRecordedSeed = 1;

}  // namespace overlap
