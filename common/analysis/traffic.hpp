#pragma once

#include <array>
#include <map>

#include "analysis/run.hpp"

namespace overlap::analysis {

/// What is running at one time, and how much that slows each lane.
class Traffic {
 public:
  explicit Traffic(const Device& device);

  /// `count` is 1 as an operation starts, and -1 as it ends.
  void add(Lane lane, Index context, int count);
  int running(Lane lane) const { return running_[static_cast<std::size_t>(lane)]; }
  /// An operation's speed as a share of its speed alone. Copies share the link, and the kernels
  /// of different contexts take turns.
  double pace(Lane lane) const;
  /// The pace of one upload and one download together.
  double two_way_pace() const { return two_way_pace_; }

 private:
  double two_way_pace_;
  std::array<int, kLaneCount> running_{};
  std::map<Index, int> kernels_;  ///< By context.
  int busy_contexts_ = 0;
};

/// The rate of pinned copies in bytes a nanosecond. If neither the device nor one of these nodes
/// shows it, it is that of the PCIe link usual for the GPU's generation.
double pinned_rate(const Run& run, Node first, Node end);

/// Whether copies in these lanes wait for one engine.
bool share_engine(const Device& device, Lane first, Lane second);

}  // namespace overlap::analysis
