#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "vgpu/ptx/state.hpp"

namespace overlap::ptx {

inline constexpr std::uint64_t kForever = ~0ULL;

/// Iterations of a loop that would all go the same way and change nothing but its counters, for as
/// long as the memory that it reads stays as it is. A plain sleep is one such iteration.
struct Wait {
  struct Watch {
    void* address;
    std::uint32_t bytes;
    std::uint64_t value;
  };
  struct Counter {
    Operand reg;
    std::vector<std::uint64_t> steps;  ///< For each of the path's threads in turn.
  };

  double start = 0;
  double period = 0;  ///< In nanoseconds.
  std::uint64_t iterations = 1;
  std::vector<Watch> watches;
  std::vector<Counter> counters;
  bool watches_global = false;  ///< Whether anything outside the block could end it.

  Nanoseconds deadline() const;
  bool disturbed() const;
  /// Brings the counters of the state's path up to the path's time.
  void finish(BlockState& state) const;
};

/// Looks ahead from the head of a loop, where the state's path stands, and leaves all as it was.
/// `alone` says that the path holds all of the block's live threads. `guess` is tried first.
std::optional<Wait> find_wait(BlockState& state, const Loop& loop, bool alone, std::uint64_t guess);

/// What a barrier with a vote gives each thread.
std::uint64_t vote_result(const Instruction& barrier, int ayes, int voters);
/// The live lanes that a warp operation names for some of a warp's lanes.
std::uint32_t members_named(const BlockState& state, const Instruction& operation, int warp,
                            std::uint32_t lanes);
double sleep_time(const BlockState& state, const Instruction& sleep);

}  // namespace overlap::ptx
