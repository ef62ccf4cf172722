#pragma once

#include <cstdint>
#include <vector>

#include "vgpu/scheduler/agenda.hpp"
#include "vgpu/scheduler/stretch_cost.hpp"

namespace overlap::vgpu {

/// How the blocks on one SM slow each other.
class SmPipeline {
 public:
  explicit SmPipeline(Agenda& agenda);

  /// Blocks of lower `seniority` were placed earlier, and get issue slots first; but warps that
  /// never stall keep the slots from all others.
  void execute(const StretchCost& cost, std::uint64_t seniority, Action on_done);
  /// Gives a running stretch another cost, of which it has paid the same share.
  void revise(const StretchCost& cost, std::uint64_t seniority);
  /// A paused SM belongs to another context, and makes no progress.
  void set_paused(bool paused);
  bool is_busy() const { return !jobs_.empty(); }

 private:
  struct Job {
    StretchCost cost;
    std::uint64_t seniority = 0;
    double left_ns = 0;
    double speed = 0;  ///< 1 is as fast as alone.
    Action on_done;
  };

  void catch_up();
  void plan();
  void finish_due();

  Agenda& agenda_;
  Alarm alarm_;
  std::vector<Job> jobs_;  ///< In the order in which they are served.
  Nanoseconds updated_ = 0;
  bool paused_ = false;
};

}  // namespace overlap::vgpu
