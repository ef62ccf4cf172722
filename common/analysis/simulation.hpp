#pragma once

#include <vector>

#include "analysis/workload.hpp"

namespace overlap::analysis {

/// An operation to schedule or, in no lane, a mere point in time.
struct Activity {
  Lane lane = Lane::none;
  Node node = kNone;
  double time = 0;  ///< As Workload::time.
  Index context = 0;
  bool any_split = false;
  bool skips_line = false;  ///< It needs no room on the SMs, and no free engine.
};

struct Link {
  Index from = kNone;
  Index to = kNone;
  double latency = 0;
  bool from_start = false;  ///< `to` follows the start of `from`, not its end.
};

/// The links may form no cycle.
struct Plan {
  std::vector<Activity> activities;
  std::vector<Link> links;
};

/// In nanoseconds.
struct Timing {
  double end = 0;   ///< Of the last operation.
  double busy = 0;  ///< The time in which any operation ran.
};

/// Runs each activity as early as its links, the copy engines and the room on the SMs allow.
Timing simulate(const Run& run, const Workload& workload, const Plan& plan);

}  // namespace overlap::analysis
