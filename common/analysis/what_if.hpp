#pragma once

#include <bitset>
#include <vector>

#include "analysis/dependencies.hpp"
#include "analysis/simulation.hpp"

namespace overlap::analysis {

/// All that is known of a window before any blame is laid.
struct Evidence {
  Evidence(const Trace& trace, Window window) : run(trace, window), needs(run), workload(run) {}

  Run run;
  Dependencies needs;
  Workload workload;
};

/// A change to the program: a stretch of its steps, and the causes to be rid of at each.
class Cures {
 public:
  Cures(Index first_step, Index end_step) : first_(first_step), at_(end_step - first_step) {}

  Index first_step() const { return first_; }
  Index end_step() const { return first_ + static_cast<Index>(at_.size()); }

  void cure(Cause cause, Index step, bool is_cured = true) {
    at_[step - first_].set(static_cast<std::size_t>(cause), is_cured);
  }
  void cure_everywhere(Cause cause, bool is_cured = true) {
    everywhere_.set(static_cast<std::size_t>(cause), is_cured);
  }
  bool has(Cause cause, Index step) const {
    return (at_[step - first_] | everywhere_)[static_cast<std::size_t>(cause)];
  }

  /// A copy that no longer holds the host must be of pinned memory, which is also faster.
  bool counts_pinned_speed = false;

 private:
  Index first_;
  std::vector<std::bitset<kCauseCount>> at_;
  std::bitset<kCauseCount> everywhere_;
};

/// Replays the steps as they would run with the cures, keeping every true dependency.
Timing what_if(const Evidence& evidence, const Cures& cures);

}  // namespace overlap::analysis
