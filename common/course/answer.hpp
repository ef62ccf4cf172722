#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace overlap {

inline constexpr std::size_t kMostAnswerBytes = std::size_t{1} << 20;

/// A learner's file, as it was when it was read.
struct Answer {
  std::string name;  ///< As compile errors and findings call it.
  std::string text;  ///< Without a byte-order mark or carriage returns.

  /// Differs from file to file, so that no result can be written into the source, and is the same
  /// on every machine, so that a grade can be reproduced.
  std::uint32_t seed() const;

  /// Why it is not worth compiling, or empty.
  std::string defect() const;

  /// The text to compile in its place, which reports its lines under `name`.
  std::string translation_unit() const;
};

Answer make_answer(std::string name, std::string bytes);
Answer read_answer(const std::string& path);

}  // namespace overlap
