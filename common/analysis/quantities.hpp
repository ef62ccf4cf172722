#pragma once

#include <cstdint>
#include <string>

#include "trace/trace.hpp"

namespace overlap {

inline constexpr Nanoseconds kMicrosecond = 1'000;

constexpr double to_ms(double nanoseconds) { return nanoseconds / 1e6; }

/// Three significant digits and a unit, such as "1.24 ms".
std::string duration_text(double nanoseconds);

/// Such as "4 bytes" or "1.5 MiB".
std::string bytes_text(std::uint64_t bytes);

/// A share from 0 to 1, such as "42%".
std::string percent_text(double share);

}  // namespace overlap
