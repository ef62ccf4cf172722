#include "analysis/quantities.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace overlap {

std::string duration_text(double nanoseconds) {
  constexpr std::array kUnits = {"ns", "us", "ms", "s"};
  double value = nanoseconds;
  std::size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < kUnits.size(); ++unit) value /= 1000;
  const int decimals = unit == 0 || std::abs(value) >= 99.95 ? 0 : std::abs(value) >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, kUnits[unit]);
}

std::string bytes_text(std::uint64_t bytes) {
  if (bytes == 1) return "1 byte";
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{:g} {}", std::round(value * 10) / 10, kUnits[unit]);
}

std::string percent_text(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace overlap
