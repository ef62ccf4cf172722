/// @file
/// The command line that every lab's program takes. Needs no GPU.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace labkit {

/// CUDA's defaults, which a lab is judged under whatever the shell or the exercise has set.
inline constexpr std::array kCudaDefaults = {
    "CUDA_MODULE_LOADING=LAZY", "CUDA_DEVICE_MAX_CONNECTIONS=8", "CUDA_LAUNCH_BLOCKING=0"};

/// `[--part NAME] [--seed N] [--samples N] [--scale X] [--out DIR]`
struct Options {
  std::string part;        ///< The one part to run. Empty for all of them.
  std::uint32_t seed = 1;  ///< Chooses the inputs.
  int samples = 9;         ///< Timed runs of each phase.
  double scale = 1;        ///< Multiplies the size of heavy work.
  std::string out;         ///< A folder for the outputs. Empty to check them in the program.
};

/// @cond
namespace detail {

inline double parse_number(const std::string& flag, const char* text, double least, double most) {
  char* end = nullptr;
  const double value = std::strtod(text, &end);
  if (end != text && *end == '\0' && value >= least && value <= most) return value;
  throw std::runtime_error(flag + " cannot be '" + text + "'");
}

inline std::uint32_t parse_whole(const std::string& flag, const char* text, double least,
                                 double most) {
  const double value = parse_number(flag, text, least, most);
  const auto whole = static_cast<std::uint32_t>(value);
  if (whole != value) throw std::runtime_error(flag + " takes a whole number");
  return whole;
}

}  // namespace detail
/// @endcond

/// Reads the arguments of `main`, and throws at one that it does not understand.
inline Options parse_options(int argc, const char* const* argv) {
  Options options;
  for (int i = 1; i < argc; i += 2) {
    const std::string flag = argv[i];
    const char* value = i + 1 < argc ? argv[i + 1] : "";
    if (flag == "--part" && *value) {
      options.part = value;
    } else if (flag == "--out" && *value) {
      options.out = value;
    } else if (flag == "--seed") {
      options.seed = detail::parse_whole(flag, value, 0, UINT32_MAX);
    } else if (flag == "--samples") {
      options.samples = static_cast<int>(detail::parse_whole(flag, value, 1, 1e6));
    } else if (flag == "--scale") {
      options.scale = detail::parse_number(flag, value, 1e-6, 16);
    } else {
      throw std::runtime_error(
          "usage: [--part NAME] [--seed N] [--samples N] [--scale X] [--out DIR]");
    }
  }
  return options;
}

}  // namespace labkit
