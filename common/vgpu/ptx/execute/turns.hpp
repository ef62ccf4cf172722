#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "vgpu/ptx/execute/thread_mask.hpp"

namespace overlap::ptx {

/// A schedule that is as far from lockstep as CUDA allows: one warp or thread of a block runs until
/// it must wait, and only then does the next begin. A result that needs them to keep in step comes
/// out wrong, even where every access is atomic and so none is a race.
struct Turns {
  bool by_thread = false;  ///< Else by warp. Only warps can get past each other's warp operations.
  bool downwards = false;

  /// This is slow, so a launch has just one block of each of the four sorts. A block of one warp
  /// has no turns to take but its threads'.
  static std::optional<Turns> of_block(std::uint64_t index, bool is_one_warp) {
    if (index >= 4) return std::nullopt;
    return Turns{.by_thread = index >= 2 || is_one_warp, .downwards = index % 2 == 1};
  }

  /// Those who must wait for their turn, among the threads that can run.
  ThreadMask all_but_next(ThreadMask able) const {
    const auto next_of = [this](std::uint32_t bits) {
      return downwards ? static_cast<int>(std::bit_width(bits)) - 1 : std::countr_zero(bits);
    };
    const int warp = next_of(able.warps);
    able.set(warp, by_thread ? able.lanes[warp] & ~(1U << next_of(able.lanes[warp])) : 0);
    return able;
  }
};

}  // namespace overlap::ptx
