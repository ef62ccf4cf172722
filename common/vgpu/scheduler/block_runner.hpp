#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "vgpu/scheduler/interconnect.hpp"
#include "vgpu/scheduler/kernel_run.hpp"
#include "vgpu/scheduler/sm_pipeline.hpp"

namespace overlap::vgpu {

/// Takes the placed blocks of one context through their stretches, sleeps and waits.
class BlockRunner {
 public:
  struct Listener {
    std::function<void(KernelRun& kernel, int sm)> block_ended;
    Action memory_changed;
    Action wants_turn;  ///< A block could go on, were the context not paused.
  };

  BlockRunner(Agenda& agenda, const Profile& profile, Interconnect& interconnect,
              Listener listener);

  void start(KernelRun& kernel, std::uint64_t index, int sm);
  void set_paused(bool paused);
  /// Whether any block has work to do, as opposed to sleeping or waiting.
  bool has_work() const;

  /// Has waiting blocks look at memory again, one load's latency from now.
  void poll_soon();
  bool any_may_wake() const;
  void list_waiting(std::vector<TaskId>& kernels) const;

 private:
  struct Block {
    KernelRun* kernel = nullptr;
    int sm = 0;
    std::uint64_t seniority = 0;
    std::unique_ptr<RunningBlock> code;
    StretchEnd end = StretchEnd::done;
    Nanoseconds until = kNever;
    int unpaid_limits = 0;  ///< The stretch lasts until the slowest of them has been paid.
  };

  void run(Block& block);
  void pay_for(Block& block, const ptx::Work& work);
  StretchCost cost_of(const Block& block, const ptx::Work& work) const;
  void revise_after_first_wave(const Block& block, const ptx::Work& work, double alone_ns);
  void end_stretch(Block& block);
  void keep_waiting(Block& block);
  void poll();
  bool is_due(const Block& block) const;

  Agenda& agenda_;
  const Profile& profile_;
  Interconnect& interconnect_;
  Listener listener_;
  Alarm poll_;
  std::deque<SmPipeline> pipelines_;
  std::deque<Block> blocks_;
  std::vector<Block*> unused_;
  std::vector<Block*> waiting_;
  std::vector<Block*> held_by_pause_;
  std::uint64_t started_ = 0;
  double next_start_ = 0;
  bool paused_ = false;
};

}  // namespace overlap::vgpu
