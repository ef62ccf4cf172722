#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "trace/trace.hpp"

namespace overlap {

/// A place on a chain, which is anything totally ordered: a stream, a graph's branch, a thread.
struct Point {
  Index chain = 0;
  std::uint32_t position = 0;  ///< From 1. Position 0 is before everything.

  bool operator==(const Point&) const = default;
};

/// An immutable vector clock, held by Clocks. The default one has reached nothing.
struct Clock {
  Index root = 0;
  std::uint32_t height = 0;

  bool operator==(const Clock&) const = default;
};

/// Vector clocks as trees that share their unchanged branches, so that a clock costs memory only
/// where it differs from those that it was made from.
class Clocks {
 public:
  /// The furthest position on `chain` that the clock has reached.
  std::uint32_t position(Clock clock, Index chain) const;
  Clock with(Clock clock, Point point);
  Clock join(Clock first, Clock second);

 private:
  static constexpr unsigned kBitsPerLevel = 3;
  static constexpr unsigned kFanOut = 1U << kBitsPerLevel;
  /// Positions at height 0, and other branches above it.
  using Branch = std::array<std::uint32_t, kFanOut>;

  static bool spans(Clock clock, Index chain);
  static unsigned slot(Index chain, std::uint32_t height);
  Index add(const Branch& branch);
  Clock taller(Clock clock);
  Index raised(Clock clock, Point point);

  std::deque<Branch> branches_{Branch{}};  ///< The first is all zeros, at any height.
};

}  // namespace overlap
