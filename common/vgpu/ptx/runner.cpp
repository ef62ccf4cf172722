#include "vgpu/ptx/runner.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace overlap::ptx {
namespace {

/// How far, in cycles, a path may run ahead of the scheduler's time when it does each thing.
constexpr double kAheadAtClock = 200;
constexpr double kAheadAtSignal = 1000;
constexpr double kAheadAtPoll = 4000;
constexpr double kAheadAtAll = 1 << 22;
constexpr double kIssueRate = 4;  ///< Warp instructions a cycle.

constexpr std::uint32_t kTurnsBetweenChecks = 1 << 16;
constexpr std::uint32_t kPollsBeforeYield = 256;
constexpr int kMostPatience = 255;

/// Deeper calls come first, then earlier blocks.
std::uint64_t rank_of(std::uint32_t block, std::uint32_t depth, bool exchanged) {
  return std::uint64_t{~depth} << 33 | std::uint64_t{block} << 1 | std::uint64_t{!exchanged};
}

std::uint64_t rank_of(const Path& path) { return rank_of(path.block, path.depth, path.exchanged); }

[[gnu::always_inline]] inline Delay latency_of(const BasicBlock& block, const FarLoads& loads) {
  Delay latency{block.price.latency};
  float depth = block.load_depth;
  if (depth != 0 && (loads.l2 | loads.device | loads.host) != 0) {
    // The slowest loads are taken to be the ones on the chain.
    const auto take = [&depth](float count) {
      count = std::min(count, depth);
      depth -= count;
      return count;
    };
    latency.loads = take(loads.host) * kLoadsPerHostTrip;
    latency.loads += take(loads.device);
    latency.cycles += take(loads.l2) * kL2CacheCycles;
  }
  latency.cycles += depth * kSmCacheCycles;
  return latency;
}

}  // namespace

void Runner::start(std::uint64_t index, int sm) {
  state_.start(index, sm);
  ready_.clear();
  ready_.push_back(state_.entrance);
  barriers_.clear();
  pauses_ = turns_ = polls_ = 0;
}

Step Runner::run(Nanoseconds now) {
  state_.now = now;

  state_.grid.global.reuse.change_block();
  slots_ = {};
  longest_ = {};
  paused_ = false;
  for (Halted& halted : halted_) halted.path.chain = {};
  for (Barrier& barrier : barriers_) barrier.chain = {};
  if (!halted_.empty()) end_waits();

  while (!paused_ && (!ready_.empty() || (!halted_.empty() && unblock()))) {
    state_.path = ready_.back();
    ready_.pop_back();
    state_.focus();
    run_path();
    follow_in_warps();
    longest_.join(state_.path.chain);
  }
  for (Path& path : ready_) path.chain = {.warps = path.threads.warps};
  if (paused_ || halted_.empty()) return {paused_ ? Status::paused : Status::finished, take_work()};
  Step step = idle_step();
  step.work = take_work();
  return step;
}

void Runner::run_path() {
  for (;;) {
    const BasicBlock& block = blocks_[state_.path.block];
    if (block.gate != Gate::none && !pass_gate(block)) return;
    state_.execute(block);
    charge(block);
    if (!leave(block)) return;
    if (ready_.empty() || rank_of(ready_.back()) > rank_of(state_.path)) continue;
    if (rank_of(ready_.back()) < rank_of(state_.path)) return enqueue(state_.path);
    state_.path.absorb(ready_.back());
    ready_.pop_back();
    state_.focus();
  }
}

bool Runner::pass_gate(const BasicBlock& block) {
  if (block.gate == Gate::warp) return is_alone() || gather_warps(block);
  // Atomics by many threads at once are arithmetic, not signals.
  if (block.gate == Gate::atomic && !std::has_single_bit(state_.path.threads.warps)) return true;
  // A block that keeps reading the clock is allowed further ahead each time, to bound the cost.
  const double allowed = block.gate == Gate::clock
                             ? std::min(kAheadAtPoll, kAheadAtClock + 20.0 * pauses_)
                         : block.gate == Gate::signal ? kAheadAtSignal
                                                      : kAheadAtPoll;
  return std::max(state_.path.chain.length(), slots_.instructions / kIssueRate) <= allowed ||
         pause();
}

inline void Runner::narrow_chain(Path& path) {
  if ((path.chain.warps & ~path.threads.warps) == 0) return;
  if ((path.chain.warps & path.threads.warps) == 0) longest_.join(path.chain);
  path.chain.narrow_to(path.threads.warps);
}

[[gnu::always_inline]] inline void Runner::charge(const BasicBlock& block) {
  Path& path = state_.path;
  slots_.add(block.price.slots, state_.warps);
  narrow_chain(path);
  path.chain.advance(latency_of(block, std::exchange(state_.far_loads, {})),
                     state_.grid.turns[path.block]);
}

/// A warp runs the sides of a branch in turn, so its other lanes go on only once these stop.
void Runner::follow_in_warps() {
  const Path& stopped = state_.path;
  for (Path& path : ready_) {
    if ((path.threads.warps & stopped.threads.warps & stopped.chain.warps) != 0)
      path.chain.join(stopped.chain);
  }
}

[[gnu::always_inline]] inline bool Runner::leave(const BasicBlock& block) {
  const Instruction& ending = block.code.back();
  switch (ending.op) {
    case Op::jump: return go_to(block.successors[0]);
    case Op::branch: return branch(block);
    case Op::barrier:
      state_.path.chain.line_up(state_.path.threads.warps);
      return ending.variant == static_cast<int>(BarrierOp::sync) && !ending.in[1] && is_alone()
                 ? go_to(block.successors[0])
                 : arrive(block);
    case Op::exit: retire(state_.path.threads); break;
    case Op::sleep:
      state_.path.block = block.successors[0];
      halt(Halt::waiting).wait = {.start = state_.time(), .period = sleep_time(state_, ending)};
      break;
    case Op::trap: state_.fail(FaultCause::trap, ending, "traps");
    case Op::assertion: fail_assertion(state_, ending);
    default: scatter(block);
  }
  return false;
}

[[gnu::always_inline]] inline bool Runner::branch(const BasicBlock& block) {
  const Instruction& ending = block.code.back();
  Path& path = state_.path;
  // The earlier successor goes on at once.
  const bool swapped = block.successors[1] < block.successors[0];
  const std::uint32_t early = block.successors[swapped ? 1 : 0];
  const std::uint32_t late = block.successors[swapped ? 0 : 1];
  const bool late_if_false = (ending.variant != 0) == swapped;
  const Agreement agreement = state_.agreement(ending.in[0], late_if_false);
  if (agreement != Agreement::some) return go_to(agreement == Agreement::all ? late : early);

  if (blocks_[late].code.front().op == Op::exit) {
    Threads leaving;
    state_.split_off(ending.in[0], late_if_false, leaving);
    retire(leaving);
  } else {
    Path& other = place_for(late, path.depth, false);
    other.chain.join(path.chain);
    state_.split_off(ending.in[0], late_if_false, other.threads);
    narrow_chain(other);
  }
  state_.focus();
  return go_to(early);
}

[[gnu::always_inline]] inline bool Runner::go_to(std::uint32_t block) {
  const bool goes_back = block <= std::exchange(state_.path.block, block);
  const std::uint32_t loop = blocks_[block].loop;
  if (loop == kAbsent) return true;
  if (!goes_back) {
    if (state_.grid.program.loops[loop].clock_bound) spins_ = 0;
    return true;
  }
  return repeat(state_.grid.program.loops[loop], state_.grid.loops[loop]);
}

bool Runner::repeat(const Loop& loop, LoopHistory& history) {
  if (loop.may_wait ? --history.countdown < 0 : ++turns_ % kTurnsBetweenChecks == 0) {
    std::optional<Wait> wait = find_wait(state_, loop, is_alone(), history.iterations);
    // An ordinary loop is work to be paid for, unless it is going nowhere.
    if (wait && (loop.may_wait || wait->counters.empty())) {
      history = {.iterations = wait->iterations};
      halt(Halt::waiting).wait = std::move(*wait);
      return false;
    }
    history.countdown = history.patience;
    history.patience = std::min(2 * history.patience + 1, kMostPatience);
  }
  if (loop.clock_bound) hurry(loop);
  if (loop.may_wait && ++polls_ % kPollsBeforeYield == 0 && !is_alone()) {
    halt(Halt::yielded);
    return false;
  }
  return state_.path.chain.length() < kAheadAtAll || pause();
}

/// A loop that works until some time cannot be skipped, but nor can it count on any number of
/// iterations. So once it has spun for long, each iteration is charged as ever more of them.
void Runner::hurry(const Loop& loop) {
  constexpr double kExactSpins = 1024;
  constexpr double kOvershoot = 1.0 / 256;
  const double extra = ++spins_ > kExactSpins ? spins_ * kOvershoot : 0;
  spins_ += extra;
  for (std::uint32_t block = loop.first; block <= loop.last; ++block) {
    const Price& price = blocks_[block].price;
    slots_.add(price.slots, extra * state_.warps);
    state_.path.chain.advance({extra * price.latency}, extra * state_.grid.turns[block]);
  }
}

/// Calls, returns and jump tables, where each thread may have a target of its own.
void Runner::scatter(const BasicBlock& block) {
  const Instruction& ending = block.code.back();
  const Path& path = state_.path;
  std::uint32_t* returns = ending.op == Op::call ? state_.enter_call(ending) : nullptr;
  const auto target_of = [&](int warp, int lane) -> std::uint64_t {
    const int thread = warp * kWarpSize + lane;
    if (ending.op == Op::ret) return state_.return_blocks()[thread];
    if (returns != nullptr) returns[thread] = block.successors[0];
    return state_.value(ending.in[0], warp, lane);
  };
  const auto& targets = ending.op == Op::call ? state_.grid.program.entries : block.successors;
  for (Threads rest = path.threads; !rest.empty();) {
    std::uint64_t target = 0;
    const Threads threads = rest.take_alike(target, target_of);
    if (ending.op == Op::call) target = (target - kFunctionWindow) / kFunctionSpacing;
    if (ending.op != Op::ret) target = target < targets.size() ? targets[target] : kAbsent;
    if (target == kAbsent) {
      state_.path.threads = threads;
      state_.fail(FaultCause::out_of_bounds, ending, "jumps to an address where there is no code");
    }
    const std::uint32_t depth = path.depth + (ending.op == Op::call) - (ending.op == Op::ret);
    enqueue({static_cast<std::uint32_t>(target), depth, false, path.chain, threads});
  }
}

void Runner::retire(const Threads& threads) { state_.live.remove(threads); }

bool Runner::pause() {
  paused_ = true;
  ++pauses_;
  enqueue(state_.path);
  return false;
}

inline Path& Runner::place_for(std::uint32_t block, std::uint32_t depth, bool exchanged) {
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

void Runner::enqueue(const Path& path) {
  place_for(path.block, path.depth, path.exchanged).absorb(path);
}

Work Runner::take_work() {
  const auto whole = [](double amount) {
    return static_cast<std::uint64_t>(std::nearbyint(amount));
  };
  Work work = std::exchange(state_.work, {});
  // A fraction is left for the next block.
  work.atomics = static_cast<std::uint64_t>(state_.queued_atomics);
  state_.queued_atomics -= static_cast<double>(work.atomics);
  work.instructions = whole(slots_.instructions);
  work.fp32 = whole(slots_.fp32);
  work.fp64 = whole(slots_.fp64);
  work.integer = whole(slots_.integer);
  work.special = whole(slots_.special);
  work.memory += whole(slots_.memory);
  work.chain_cycles = whole(longest_.plain.cycles);
  work.chain_loads = whole(longest_.plain.loads);
  work.queued_cycles = whole(longest_.queued.cycles);
  work.queued_loads = whole(longest_.queued.loads);
  return work;
}

}  // namespace overlap::ptx
