#pragma once

#include <cstdint>
#include <vector>

#include "vgpu/ptx/work.hpp"
#include "vgpu/scheduler/agenda.hpp"
#include "vgpu/scheduler/profile.hpp"

namespace overlap::vgpu {

/// A stretch's work as time on one SM.
struct SmDemand {
  double alone_ns = 0;     ///< With the SM to itself: the tightest of its limits.
  double issue_share = 0;  ///< The share of the SM's issue slots that it takes at that speed.
  double port_share = 0;   ///< The same of the SM's path to memory.
};

SmDemand sm_demand(const Profile& profile, const ptx::Work& work, int warps);

/// How the blocks on one SM slow each other.
class SmPipeline {
 public:
  explicit SmPipeline(Agenda& agenda);

  /// Blocks of lower `seniority` were placed earlier, and get issue slots first.
  void execute(const SmDemand& demand, std::uint64_t seniority, Action on_done);
  /// A paused SM belongs to another context, and makes no progress.
  void set_paused(bool paused);
  bool is_busy() const { return !jobs_.empty(); }

 private:
  struct Job {
    SmDemand demand;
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
  std::vector<Job> jobs_;  ///< By seniority.
  Nanoseconds updated_ = 0;
  bool paused_ = false;
};

}  // namespace overlap::vgpu
