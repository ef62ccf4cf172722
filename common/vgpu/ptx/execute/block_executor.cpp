#include "vgpu/ptx/execute/block_executor.hpp"

#include <algorithm>
#include <utility>

namespace overlap::ptx {
namespace {

/// How far, in cycles, a path may run ahead of the scheduler's time when it does each thing.
constexpr double kAheadAtCluster = 50;
constexpr double kAheadAtClock = 200;
constexpr double kAheadAtSignal = 1000;
constexpr double kAheadAtPoll = 4000;
constexpr double kAheadAtAll = 1 << 22;
constexpr double kIssueRate = 4;  ///< Warp instructions a cycle.

constexpr std::uint32_t kIterationsBetweenChecks = 1 << 16;
constexpr std::uint32_t kPollsBeforeYield = 256;
constexpr int kLongestBackoff = 255;

/// Deeper calls come first, then earlier blocks.
std::uint64_t rank_of(std::uint32_t block, std::uint32_t depth, bool exchanged) {
  return std::uint64_t{~depth} << 33 | std::uint64_t{block} << 1 | std::uint64_t{!exchanged};
}

std::uint64_t rank_of(const Path& path) { return rank_of(path.block, path.depth, path.exchanged); }

}  // namespace

void BlockExecutor::start(std::uint64_t index, int sm) {
  state_.start(index, sm);
  ready_.clear();
  ready_.push_back(state_.initial_path);
  barriers_.clear();
  const LaunchConfig& config = state_.grid.config;
  turns_ =
      config.takes_turns ? Turns::of_block(index, config.block.count() <= kWarpSize) : std::nullopt;
  pauses_ = iterations_ = polls_ = 0;
  for (Watcher* watcher : watchers(Watcher::Topic::blocks)) watcher->on_block_start(state_);
}

Step BlockExecutor::run(Nanoseconds now) {
  state_.now = now;
  for (Watcher* watcher : watchers(Watcher::Topic::blocks)) watcher->on_block_resume(state_);
  state_.cost.slots = {};
  state_.cost.longest = {};
  paused_ = false;
  for (StalledPath& stalled : stalled_) stalled.path.critical_path = {};
  for (Barrier& barrier : barriers_) barrier.critical_path = {};
  if (!stalled_.empty()) end_waits();

  while (!paused_ && (!ready_.empty() || (!stalled_.empty() && unblock()))) {
    if (turns_) begin_turn();
    state_.path = ready_.back();
    ready_.pop_back();
    state_.activate_path();
    run_path();
    if (turns_) end_turn();
    if (state_.cluster != nullptr) count_in_at_cluster_barrier();
    serialise_divergent_lanes();
    state_.cost.longest.join(state_.path.critical_path);
  }
  for (Path& path : ready_) path.critical_path = {.warps = path.threads.warps};
  if (paused_) return {Status::paused, state_.cost.take_work()};
  if (stalled_.empty()) {
    for (Watcher* watcher : watchers(Watcher::Topic::blocks)) watcher->on_block_end(state_);
    if (state_.cluster != nullptr) state_.grid.clusters.leave(*state_.cluster, state_.rank());
    return {Status::finished, state_.cost.take_work()};
  }
  Step step = idle_step();
  step.work = state_.cost.take_work();
  return step;
}

[[gnu::noinline]] void BlockExecutor::begin_turn() {
  ThreadMask able;
  for (const Path& path : ready_) able.add(path.threads);
  const ThreadMask others = turns_->all_but_next(able);
  for (Path& path : ready_) {
    Path rest = path;
    path.threads.remove(others);
    rest.threads.remove(path.threads);
    if (!rest.threads.empty()) out_of_turn_.push_back(rest);
  }
  std::erase_if(ready_, [](const Path& path) { return path.threads.empty(); });
}

[[gnu::noinline]] void BlockExecutor::end_turn() {
  for (const Path& path : out_of_turn_) enqueue(path);
  out_of_turn_.clear();
}

void BlockExecutor::run_path() {
  for (;;) {
    const BasicBlock& block = blocks_[state_.path.block];
    if (block.yield_point != YieldPoint::none && !pass_yield_point(block)) return;
    state_.execute(block);
    charge(block);
    if (!leave(block)) return;
    if (ready_.empty() || rank_of(ready_.back()) > rank_of(state_.path)) continue;
    if (rank_of(ready_.back()) < rank_of(state_.path)) return enqueue(state_.path);
    state_.path.absorb(ready_.back());
    ready_.pop_back();
    state_.activate_path();
  }
}

bool BlockExecutor::pass_yield_point(const BasicBlock& block) {
  if (block.yield_point == YieldPoint::warp) return meet_in_warps(block);
  if (block.yield_point == YieldPoint::primary) return pass_or_wait_for_primary();
  if (block.yield_point == YieldPoint::cluster_wait) return pass_or_wait_for_cluster();
  // Atomics by many threads at once are arithmetic, not signals.
  if (block.yield_point == YieldPoint::atomic && !std::has_single_bit(state_.path.threads.warps))
    return true;
  // A block that keeps reading the clock is allowed further ahead each time, to bound the cost.
  const double allowed = block.yield_point == YieldPoint::clock
                             ? std::min(kAheadAtPoll, kAheadAtClock + 20.0 * pauses_)
                         : block.yield_point == YieldPoint::cluster_arrive ? kAheadAtCluster
                         : block.yield_point == YieldPoint::signal         ? kAheadAtSignal
                                                                           : kAheadAtPoll;
  return std::max(state_.path.critical_path.length(),
                  state_.cost.slots.instructions / kIssueRate) <= allowed ||
         pause();
}

inline void BlockExecutor::narrow_critical_path(Path& path) {
  if ((path.critical_path.warps & ~path.threads.warps) == 0) return;
  if ((path.critical_path.warps & path.threads.warps) == 0)
    state_.cost.longest.join(path.critical_path);
  path.critical_path.narrow_to(path.threads.warps);
}

[[gnu::always_inline]] inline void BlockExecutor::charge(const BasicBlock& block) {
  Path& path = state_.path;
  state_.cost.slots.add(block.cost.slots, state_.warps);
  narrow_critical_path(path);
  path.critical_path.advance(state_.cost.take_latency(block), state_.grid.issue_cycles[path.block]);
}

/// A warp runs the sides of a branch in turn, so its other lanes go on only once these stop.
void BlockExecutor::serialise_divergent_lanes() {
  const Path& stopped = state_.path;
  for (Path& path : ready_) {
    if ((path.threads.warps & stopped.threads.warps & stopped.critical_path.warps) != 0)
      path.critical_path.join(stopped.critical_path);
  }
}

[[gnu::always_inline]] inline bool BlockExecutor::leave(const BasicBlock& block) {
  const Instruction& terminator = block.code.back();
  switch (terminator.op) {
    case Op::jump: return go_to(block.successors[0]);
    case Op::branch: return branch(block);
    case Op::barrier:
      state_.path.critical_path.align_warps(state_.path.threads.warps);
      if (terminator.variant != static_cast<int>(BarrierOp::sync) || terminator.in[1] ||
          !is_alone())
        return arrive(block);
      for (Watcher* watcher : watchers(Watcher::Topic::synchronization)) {
        watcher->on_block_barrier(state_, terminator);
      }
      return go_to(block.successors[0]);
    case Op::exit: retire(state_.path.threads); break;
    case Op::sleep:
      state_.path.block = block.successors[0];
      stall(StallReason::waiting).wait = {.start = state_.time(),
                                          .period = sleep_time(state_, terminator)};
      break;
    case Op::trap: state_.fail(FaultCause::trap, terminator, "traps");
    case Op::assertion: fail_assertion(state_, terminator);
    case Op::refusal:
      throw KernelFault{FaultCause::unsupported, state_.grid.program.refusals[terminator.offset],
                        *terminator.source};
    default: branch_indirectly(block);
  }
  return false;
}

[[gnu::always_inline]] inline bool BlockExecutor::branch(const BasicBlock& block) {
  const Instruction& terminator = block.code.back();
  Path& path = state_.path;
  // The earlier successor goes on at once.
  const bool swapped = block.successors[1] < block.successors[0];
  const std::uint32_t early = block.successors[swapped ? 1 : 0];
  const std::uint32_t late = block.successors[swapped ? 0 : 1];
  const bool late_if_false = (terminator.variant != 0) == swapped;
  const Consensus consensus = state_.consensus(terminator.in[0], late_if_false);
  if (consensus != Consensus::some) return go_to(consensus == Consensus::all ? late : early);

  if (blocks_[late].code.front().op == Op::exit) {
    ThreadMask leaving;
    state_.split_off(terminator.in[0], late_if_false, leaving);
    retire(leaving);
  } else {
    Path& other = place_for(late, path.depth, false);
    other.critical_path.join(path.critical_path);
    state_.split_off(terminator.in[0], late_if_false, other.threads);
    narrow_critical_path(other);
  }
  state_.activate_path();
  return go_to(early);
}

[[gnu::always_inline]] inline bool BlockExecutor::go_to(std::uint32_t block) {
  const bool goes_back = block <= std::exchange(state_.path.block, block);
  const std::uint32_t loop = blocks_[block].loop;
  if (loop == kAbsent) return true;
  if (!goes_back) {
    if (state_.grid.program.loops[loop].clock_bound) spins_ = 0;
    return true;
  }
  return repeat(state_.grid.program.loops[loop], state_.grid.loops[loop]);
}

bool BlockExecutor::repeat(const Loop& loop, LoopHistory& history) {
  if (loop.may_wait ? --history.countdown < 0 : ++iterations_ % kIterationsBetweenChecks == 0) {
    std::optional<SpinWait> wait = find_spin_wait(state_, loop, is_alone(), history.iterations);
    // A loop that only counts is real work, and is run. One that changes nothing is endless.
    if (wait && (loop.may_wait || wait->counters.empty())) {
      history = {.iterations = wait->iterations};
      stall(StallReason::waiting).wait = std::move(*wait);
      return false;
    }
    history.countdown = history.backoff;
    history.backoff = std::min(2 * history.backoff + 1, kLongestBackoff);
  }
  if (loop.clock_bound) accelerate_timed_loop(loop);
  if (loop.may_wait && ++polls_ % kPollsBeforeYield == 0 && !is_alone()) {
    stall(StallReason::yielded);
    return false;
  }
  return state_.path.critical_path.length() < kAheadAtAll || pause();
}

/// A loop that works until some time cannot be skipped, but nor can it count on any number of
/// iterations. So once it has spun for long, each iteration is charged as ever more of them.
void BlockExecutor::accelerate_timed_loop(const Loop& loop) {
  constexpr double kExactSpins = 1024;
  constexpr double kOvershoot = 1.0 / 256;
  const double extra = ++spins_ > kExactSpins ? spins_ * kOvershoot : 0;
  spins_ += extra;
  for (std::uint32_t block = loop.first; block <= loop.last; ++block) {
    const StaticCost& cost = blocks_[block].cost;
    state_.cost.slots.add(cost.slots, extra * state_.warps);
    state_.path.critical_path.advance({extra * cost.latency},
                                      extra * state_.grid.issue_cycles[block]);
  }
}

/// Calls, returns and jump tables, where each thread may have a target of its own.
void BlockExecutor::branch_indirectly(const BasicBlock& block) {
  const Instruction& terminator = block.code.back();
  const Path& path = state_.path;
  std::uint32_t* returns = terminator.op == Op::call ? state_.enter_call(terminator) : nullptr;
  const auto target_of = [&](int warp, int lane) -> std::uint64_t {
    const int thread = warp * kWarpSize + lane;
    if (terminator.op == Op::ret) return state_.return_blocks()[thread];
    if (returns != nullptr) returns[thread] = block.successors[0];
    return state_.value(terminator.in[0], warp, lane);
  };
  const auto& targets = terminator.op == Op::call ? state_.grid.program.entries : block.successors;
  for (ThreadMask rest = path.threads; !rest.empty();) {
    std::uint64_t target = 0;
    const ThreadMask threads = rest.take_matching(target, target_of);
    if (terminator.op == Op::call) target = (target - kFunctionWindow) / kFunctionSpacing;
    if (terminator.op != Op::ret) target = target < targets.size() ? targets[target] : kAbsent;
    if (target == kAbsent) {
      state_.path.threads = threads;
      state_.fail(FaultCause::out_of_bounds, terminator,
                  "jumps to an address where there is no code");
    }
    const std::uint32_t depth =
        path.depth + (terminator.op == Op::call) - (terminator.op == Op::ret);
    enqueue({static_cast<std::uint32_t>(target), depth, false, path.critical_path, threads});
  }
}

void BlockExecutor::retire(const ThreadMask& threads) { state_.live.remove(threads); }

bool BlockExecutor::pause() {
  paused_ = true;
  ++pauses_;
  enqueue(state_.path);
  return false;
}

inline Path& BlockExecutor::place_for(std::uint32_t block, std::uint32_t depth, bool exchanged) {
  const std::uint64_t rank = rank_of(block, depth, exchanged);
  auto place = ready_.end();
  while (place != ready_.begin() && rank_of(place[-1]) < rank) --place;
  if (place != ready_.begin() && rank_of(place[-1]) == rank) return place[-1];
  static constexpr Path kEmpty;
  Path& path = place == ready_.end() ? ready_.emplace_back(kEmpty) : *ready_.insert(place, kEmpty);
  path.block = block;
  path.depth = depth;
  path.exchanged = exchanged;
  return path;
}

void BlockExecutor::enqueue(const Path& path) {
  place_for(path.block, path.depth, path.exchanged).absorb(path);
}

}  // namespace overlap::ptx
