#pragma once

#include <optional>
#include <vector>

#include "analysis/suspects.hpp"

namespace overlap::analysis {

/// A suspect that cost enough time to report. Times are in nanoseconds.
struct Culprit {
  Suspect suspect;
  std::optional<double> lost;
  /// Curing it alone would gain little, so `lost` is its cost once the other warnings are cured.
  bool is_masked = false;
  bool is_estimate = false;  ///< Only a part of the run was replayed, and `lost` scaled up.
};

/// Replays the run without each suspect, and keeps those that matter.
std::vector<Culprit> find_culprits(const Evidence& evidence, const std::vector<Suspect>& suspects);

}  // namespace overlap::analysis
