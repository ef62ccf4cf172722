#pragma once

#include <memory>
#include <vector>

#include "vgpu/scheduler/interconnect.hpp"
#include "vgpu/scheduler/kernel_run.hpp"

namespace overlap::vgpu {

/// Runs kernels. The SMs belong to one context at a time, and contexts with work take turns.
class ComputeEngine {
 public:
  ComputeEngine(Agenda& agenda, const Profile& profile, Interconnect& interconnect);
  ~ComputeEngine();

  Index add_context();
  /// `kernel` must live until its on_end is called.
  void launch(Index context, KernelRun& kernel);

  /// Blocks that wait on memory look at it again shortly.
  void memory_changed();
  bool any_may_wake() const;
  std::vector<TaskId> waiting_kernels() const;

 private:
  class ContextState;

  void arbitrate();
  void hand_over();

  Agenda& agenda_;
  const Profile& profile_;
  Interconnect& interconnect_;
  std::vector<std::unique_ptr<ContextState>> contexts_;
  Alarm turn_end_;
  Index owner_ = 0;
  Nanoseconds owned_since_ = 0;
  bool switching_ = false;
};

}  // namespace overlap::vgpu
