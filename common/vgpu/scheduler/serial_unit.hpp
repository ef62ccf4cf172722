#pragma once

#include <deque>

#include "vgpu/scheduler/agenda.hpp"

namespace overlap::vgpu {

/// Something that does one job at a time, in order of arrival.
class SerialUnit {
 public:
  /// Calls `begin` once the unit is free. The job then holds it until release().
  void acquire(Action begin) {
    waiting_.push_back(std::move(begin));
    if (!busy_) release();
  }

  void release() {
    busy_ = !waiting_.empty();
    if (!busy_) return;
    const Action begin = std::move(waiting_.front());
    waiting_.pop_front();
    begin();
  }

 private:
  std::deque<Action> waiting_;
  bool busy_ = false;
};

}  // namespace overlap::vgpu
