#pragma once

#include <map>

#include "vgpu/scheduler/agenda.hpp"

namespace overlap::vgpu {

/// Something that does one job at a time. It serves a lane until that is empty, then the next.
class SerialUnit {
 public:
  /// Calls `begin` when its turn comes. The job then holds the unit until release().
  void acquire(Index lane, Action begin) {
    waiting_.emplace(lane, std::move(begin));
    if (!busy_) release();
  }

  void release() {
    busy_ = !waiting_.empty();
    if (!busy_) return;
    const auto next = waiting_.lower_bound(lane_);
    const auto job = waiting_.extract(next != waiting_.end() ? next : waiting_.begin());
    lane_ = job.key();
    job.mapped()();
  }

 private:
  std::multimap<Index, Action> waiting_;
  Index lane_ = 0;
  bool busy_ = false;
};

}  // namespace overlap::vgpu
