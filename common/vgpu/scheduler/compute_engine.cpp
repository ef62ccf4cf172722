#include "vgpu/scheduler/compute_engine.hpp"

#include <algorithm>
#include <deque>

#include "vgpu/scheduler/block_placer.hpp"
#include "vgpu/scheduler/block_runner.hpp"

namespace overlap::vgpu {

/// The kernels of one context, and its own view of the SMs.
class ComputeEngine::ContextState {
 public:
  explicit ContextState(ComputeEngine& engine)
      : engine_(engine),
        placer_(engine.profile_.device, [this](KernelRun& kernel, std::uint64_t block,
                                               int sm) { start(kernel, block, sm); }),
        runner_(engine.agenda_, engine.profile_, engine.interconnect_,
                {.block_ended = [this](KernelRun& kernel, int sm) { end(kernel, sm); },
                 .memory_changed = [&engine] { engine.memory_changed(); },
                 .wants_turn = [&engine] { engine.arbitrate(); }}),
        placement_(engine.agenda_, [this] { placer_.place_blocks(); }) {}

  void launch(KernelRun& kernel) {
    unadmitted_.push_back(&kernel);
    admit();
    place_after(0);
  }

  void set_paused(bool paused) {
    paused_ = paused;
    placement_.cancel();
    runner_.set_paused(paused);
    place_after(0);
  }

  bool is_idle() const { return resident_grids_ == 0; }
  bool wants_turn() const { return placer_.has_news() || runner_.has_work(); }
  BlockRunner& runner() { return runner_; }

 private:
  void admit() {
    while (!unadmitted_.empty() && resident_grids_ < engine_.profile_.resident_grids) {
      ++resident_grids_;
      placer_.enqueue(*unadmitted_.front());
      unadmitted_.pop_front();
    }
  }

  void place_after(Nanoseconds delay) {
    if (!paused_ && placer_.has_news()) placement_.set_by(engine_.agenda_.now() + delay);
  }

  void start(KernelRun& kernel, std::uint64_t block, int sm) {
    if (block == 0) kernel.on_start();
    kernel.residency.arrive(sm, engine_.agenda_.now());
    runner_.start(kernel, block, sm);
  }

  void end(KernelRun& kernel, int sm) {
    kernel.residency.leave(sm, engine_.agenda_.now());
    placer_.release(kernel, sm);
    if (++kernel.ended == kernel.task.blocks) {
      --resident_grids_;
      admit();
      engine_.agenda_.after(0, std::move(kernel.on_end));
    }
    place_after(engine_.profile_.latency.block);
    if (paused_ || is_idle()) engine_.arbitrate();
  }

  ComputeEngine& engine_;
  BlockPlacer placer_;
  BlockRunner runner_;
  Alarm placement_;
  std::deque<KernelRun*> unadmitted_;
  int resident_grids_ = 0;
  bool paused_ = false;
};

ComputeEngine::ComputeEngine(Agenda& agenda, const Profile& profile, Interconnect& interconnect)
    : agenda_(agenda),
      profile_(profile),
      interconnect_(interconnect),
      turn_end_(agenda, [this] { hand_over(); }) {}

ComputeEngine::~ComputeEngine() = default;

Index ComputeEngine::add_context() {
  const Index context = contexts_.size();
  contexts_.push_back(std::make_unique<ContextState>(*this));
  contexts_.back()->set_paused(context != owner_);
  return context;
}

void ComputeEngine::launch(Index context, KernelRun& kernel) {
  if (context == owner_ && contexts_[context]->is_idle()) owned_since_ = agenda_.now();
  contexts_[context]->launch(kernel);
  arbitrate();
}

void ComputeEngine::arbitrate() {
  if (switching_) return;
  for (Index other = 0; other < contexts_.size(); ++other) {
    if (other == owner_ || !contexts_[other]->wants_turn()) continue;
    const bool yields = contexts_[owner_]->is_idle();
    return turn_end_.set(yields ? agenda_.now() : owned_since_ + profile_.latency.time_slice);
  }
}

void ComputeEngine::hand_over() {
  contexts_[owner_]->set_paused(true);
  for (std::size_t tried = 0; tried < contexts_.size(); ++tried) {
    owner_ = (owner_ + 1) % contexts_.size();
    if (contexts_[owner_]->wants_turn()) break;
  }
  switching_ = true;
  agenda_.after(profile_.latency.context_switch, [this] {
    switching_ = false;
    owned_since_ = agenda_.now();
    contexts_[owner_]->set_paused(false);
    arbitrate();
  });
}

void ComputeEngine::memory_changed() {
  for (const auto& context : contexts_) context->runner().poll_soon();
}

bool ComputeEngine::any_may_wake() const {
  return std::any_of(contexts_.begin(), contexts_.end(),
                     [](const auto& context) { return context->runner().any_may_wake(); });
}

std::vector<TaskId> ComputeEngine::waiting_kernels() const {
  std::vector<TaskId> kernels;
  for (const auto& context : contexts_) context->runner().list_waiting(kernels);
  std::sort(kernels.begin(), kernels.end());
  kernels.erase(std::unique(kernels.begin(), kernels.end()), kernels.end());
  return kernels;
}

}  // namespace overlap::vgpu
