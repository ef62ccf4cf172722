#pragma once

#include <vector>

#include "analysis/what_if.hpp"

namespace overlap::analysis {

/// One occasion on which a call kept work apart, or would if nothing else already did.
struct Hold {
  Index step = kNone;   ///< The call to blame.
  Node holder = kNone;  ///< The operation that was waited for.
  Node held = kNone;    ///< The operation that was delayed, where one stands out.
  Nanoseconds delay = 0;
  const Obstacle* obstacle = nullptr;  ///< Set if the device itself was the reason.
};

/// The holds that one cure would remove.
struct Suspect {
  Cause cause = Cause::host_sync;
  /// Its waits stand between repeats of the same work, where they count only if the GPU idles.
  bool is_routine = false;
  std::vector<Hold> holds;

  void absorb(const Suspect& other) {
    holds.insert(holds.end(), other.holds.begin(), other.holds.end());
  }
  Nanoseconds total_delay() const;
  const Hold& worst() const;
};

/// Whether a launch-bound operation is the same work as the one before it, on data of its own.
bool could_be_batched(const Evidence& evidence, const Hold& hold);

/// Every call that might be to blame, by cause and line, longest delay first. Whether it cost
/// anything is for a replay to say.
std::vector<Suspect> find_suspects(const Evidence& evidence);

}  // namespace overlap::analysis
