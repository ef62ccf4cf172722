#include "vgpu/ptx/wait.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace overlap::ptx {
namespace {

constexpr double kEternity = 1e15;  // Eleven days, in nanoseconds.
constexpr std::uint64_t kFewestWorthSkipping = 3;

template <class Action>
void for_each_thread(const Threads& threads, Action action) {
  for (const int warp : SetBits{threads.warps}) {
    for (const int lane : SetBits{threads.lanes[warp]}) action(warp, lane);
  }
}

std::vector<std::uint64_t> values_of(const BlockState& state, const Operand& reg) {
  std::vector<std::uint64_t> values;
  for_each_thread(state.path.threads,
                  [&](int warp, int lane) { values.push_back(state.value(reg, warp, lane)); });
  return values;
}

/// Sets a register to start + times * step.
void set_counter(BlockState& state, const Wait::Counter& counter,
                 const std::vector<std::uint64_t>& starts, std::uint64_t times) {
  std::size_t at = 0;
  for_each_thread(state.path.threads, [&](int warp, int lane) {
    set_lane(state.row(counter.reg, warp), counter.reg.width, lane,
             starts[at] + times * counter.steps[at]);
    ++at;
  });
}

/// One iteration of a loop, run for what it shows: it leaves memory as it found it.
class Rehearsal {
 public:
  Rehearsal(BlockState& state, const Loop& loop, bool alone)
      : state_(state), loop_(loop), alone_(alone) {}

  /// Whether all of the path's threads come round again without an effect.
  bool run(double time) {
    const Threads all = state_.path.threads;
    time_ = time;
    try {
      come_round(all);
    } catch (const KernelFault&) {
      harmless_ = false;
    }
    state_.path.threads = all;
    state_.focus();
    return harmless_;
  }

  /// Two iterations with the same course differ only in values that move steadily one way.
  std::vector<std::uint64_t> course;
  Wait wait;
  bool reads_clock = false;

 private:
  void come_round(const Threads& all) {
    arrivals_.resize(loop_.last - loop_.first + 1);
    arrivals_[0] = all;
    for (std::uint32_t index = loop_.first; index <= loop_.last && harmless_; ++index) {
      state_.path.threads = arrivals_[index - loop_.first];
      if (state_.path.threads.empty()) continue;
      state_.focus();
      const BasicBlock& block = state_.grid.program.blocks[index];
      spend(block.price.latency / state_.grid.config.cycles_per_nanosecond);
      for (std::size_t at = 0; at + 1 < block.code.size() && harmless_; ++at)
        execute(block.code[at]);
      if (harmless_) leave(block, index, all);
    }
  }

  void spend(double nanoseconds) { wait.period += nanoseconds; }

  void execute(const Instruction& instruction) {
    switch (instruction.op) {
      case Op::compute: return compute(instruction);
      case Op::load:
      case Op::store:
      case Op::atomic: return access(instruction);
      case Op::clock: reads_clock = true; return state_.write_clock(instruction, time_ + slept_);
      case Op::copy:
      case Op::print: harmless_ = false; return;
      case Op::warp:
        for (const int warp : SetBits{instruction.in[0] ? state_.path.threads.warps : 0}) {
          const std::uint32_t lanes = state_.path.threads.lanes[warp];
          harmless_ &= (members_named(state_, instruction, warp, lanes) & ~lanes) == 0;
        }
        [[fallthrough]];
      default: state_.execute(instruction);
    }
  }

  void compute(const Instruction& instruction) {
    const Threads& threads = state_.path.threads;
    if (instruction.primitive->trait == Trait::equality) note_which_is_ahead(instruction);
    state_.execute(instruction);
    const Operand& result = instruction.out[0];
    if (result.width == Width::predicate) {
      const Threads ayes = state_.where(result, false);
      for (const int warp : SetBits{threads.warps}) course.push_back(ayes.lanes[warp]);
    } else if (instruction.primitive->trait == Trait::periodic) {
      for_each_thread(
          threads, [&](int warp, int lane) { course.push_back(state_.value(result, warp, lane)); });
    }
  }

  void note_which_is_ahead(const Instruction& comparison) {
    const int sign = comparison.in[0].width == Width::wide ? 63 : 31;
    for (const int warp : SetBits{state_.path.threads.warps}) {
      std::uint64_t behind = 0;
      for (const int lane : SetBits{state_.path.threads.lanes[warp]}) {
        const std::uint64_t gap =
            state_.value(comparison.in[0], warp, lane) - state_.value(comparison.in[1], warp, lane);
        behind |= (gap >> sign & 1) << lane;
      }
      course.push_back(behind);
    }
  }

  void watch(std::uint64_t pointer, std::uint32_t bytes) {
    if (pointer == last_watched_) return;
    last_watched_ = pointer;
    course.push_back(pointer);
    for (std::uint32_t at = 0; at < bytes; at += 8) {
      Wait::Watch watch{reinterpret_cast<const void*>(pointer + at), std::min(bytes, 8U), 0};
      std::memcpy(&watch.value, watch.address, watch.bytes);
      wait.watches.push_back(watch);
    }
  }

  /// A store or an atomic operation is harmless if it leaves the value that was there.
  void access(const Instruction& instruction) {
    const std::size_t first_watch = wait.watches.size();
    last_watched_ = 0;
    Window window;
    for (const int warp : SetBits{state_.path.threads.warps}) {
      std::array<std::uint64_t, kWarpSize> pointers{};
      for (const int lane : SetBits{state_.path.threads.lanes[warp]}) {
        const std::uint64_t address = address_used(state_, instruction, warp, lane);
        const int thread = warp * kWarpSize + lane;
        if (!window.holds(address) || (address & (instruction.access_bytes() - 1)) != 0) {
          window = find_window(state_, instruction, address, thread);
        }
        pointers[lane] = window.host_address(address, thread);
        watch(pointers[lane], instruction.access_bytes());
      }
      const std::uint32_t lanes = state_.path.threads.lanes[warp];
      move_data(state_, instruction, warp, lanes, pointers.data());
      if (instruction.op != Op::load && undo_changes(first_watch)) return;
    }
    if (window.space != Space::global || instruction.op == Op::store) return;
    wait.watches_global = true;
    const float cycles = window.on_host ? kLoadsPerHostTrip * kDeviceMemoryCycles : kL2CacheCycles;
    spend(cycles / state_.grid.config.cycles_per_nanosecond);
  }

  bool undo_changes(std::size_t first_watch) {
    for (std::size_t at = first_watch; at < wait.watches.size(); ++at) {
      const Wait::Watch& watch = wait.watches[at];
      if (std::memcmp(watch.address, &watch.value, watch.bytes) == 0) continue;
      std::memcpy(const_cast<void*>(watch.address), &watch.value, watch.bytes);
      harmless_ = false;
    }
    return !harmless_;
  }

  void leave(const BasicBlock& block, std::uint32_t index, const Threads& all) {
    const Instruction& ending = block.code.back();
    Threads rest = state_.path.threads;
    if (ending.op == Op::branch) {
      const Threads taken = state_.where(ending.in[0], ending.variant != 0);
      rest.remove(taken);
      send(taken, index, block.successors[0]);
    } else if (ending.op == Op::sleep) {
      const double time = sleep_time(state_, ending);
      course.push_back(static_cast<std::uint64_t>(time));
      slept_ += time;
      spend(time);
    } else if (ending.op == Op::barrier && alone_ && !ending.in[1] && rest.lanes == all.lanes) {
      if (ending.out[0]) {
        state_.fill(ending.out[0],
                    vote_result(ending, state_.where(ending.in[2], false).count(), all.count()));
      }
    } else if (ending.op != Op::jump) {
      harmless_ = false;
      return;
    }
    send(rest, index, block.successors.back());
  }

  void send(const Threads& threads, std::uint32_t from, std::uint32_t to) {
    if (threads.empty() || to == loop_.first) return;
    harmless_ &= to > from && to <= loop_.last;
    if (harmless_) arrivals_[to - loop_.first].add(threads);
  }

  BlockState& state_;
  const Loop& loop_;
  bool alone_;
  bool harmless_ = true;
  double time_ = 0;
  double slept_ = 0;
  std::uint64_t last_watched_ = 0;
  std::vector<Threads> arrivals_;
};

/// Finds the first iteration that differs from the next one, supposing that the clock and every
/// carried register move by the same step each time round.
class WaitSearch {
 public:
  WaitSearch(BlockState& state, const Loop& loop, bool alone)
      : state_(state),
        loop_(loop),
        alone_(alone),
        first_(state, loop, alone),
        start_(state.time()) {
    for (const Operand& reg : loop.carried) {
      starts_.push_back(values_of(state, reg));
      counters_.push_back({reg, std::vector<std::uint64_t>(starts_.back().size())});
    }
  }

  std::optional<Wait> run(std::uint64_t guess) {
    Wait& wait = first_.wait;
    wait.iterations = first_.run(start_) ? count_iterations(guess) : 0;
    set_counters(0);
    if (wait.iterations < kFewestWorthSkipping) return std::nullopt;
    wait.start = start_;
    std::erase_if(counters_, is_still);
    wait.counters = std::move(counters_);
    return std::move(wait);
  }

 private:
  static bool is_still(const Wait::Counter& counter) {
    return std::all_of(counter.steps.begin(), counter.steps.end(),
                       [](auto step) { return step == 0; });
  }

  void set_counters(std::uint64_t iteration) {
    for (std::size_t at = 0; at < counters_.size(); ++at) {
      set_counter(state_, counters_[at], starts_[at], iteration);
    }
  }

  bool repeats_at(std::uint64_t iteration) {
    set_counters(iteration);
    Rehearsal later(state_, loop_, alone_);
    if (!later.run(start_ + static_cast<double>(iteration) * first_.wait.period) ||
        later.course != first_.course) {
      return false;
    }
    for (std::size_t at = 0; at < counters_.size(); ++at) {
      const std::vector<std::uint64_t> reached = values_of(state_, counters_[at].reg);
      set_counter(state_, counters_[at], starts_[at], iteration + 1);
      if (reached != values_of(state_, counters_[at].reg)) return false;
    }
    return true;
  }

  std::uint64_t count_iterations(std::uint64_t guess) {
    first_.wait.period = std::max(first_.wait.period, 1.0);
    for (std::size_t at = 0; at < counters_.size(); ++at) {
      auto& steps = counters_[at].steps;
      steps = values_of(state_, counters_[at].reg);
      for (std::size_t thread = 0; thread < steps.size(); ++thread)
        steps[thread] -= starts_[at][thread];
      if (counters_[at].reg.width == Width::predicate && !is_still(counters_[at])) return 0;
    }
    if (!first_.reads_clock && std::all_of(counters_.begin(), counters_.end(), is_still))
      return kForever;
    return repeats_at(1) ? first_change(guess) : 1;
  }

  /// Strides double, so that a counter is seen to pass its limit before it can wrap round.
  std::uint64_t first_change(std::uint64_t guess) {
    std::uint64_t same = 1;
    std::uint64_t changed = kForever;
    const auto try_at = [&](std::uint64_t iteration) {
      (repeats_at(iteration) ? same : changed) = iteration;
    };
    if (guess > 2 && guess != kForever) try_at(guess - 1);
    for (std::uint64_t stride = 1; changed == kForever; stride *= 2) {
      if (static_cast<double>(same) * first_.wait.period > kEternity) return kForever;
      try_at(same + stride);
    }
    if (changed > same + 1) try_at(changed - 1);
    while (changed > same + 1) try_at(same + (changed - same) / 2);
    return changed;
  }

  BlockState& state_;
  const Loop& loop_;
  bool alone_;
  Rehearsal first_;
  double start_;
  std::vector<std::vector<std::uint64_t>> starts_;
  std::vector<Wait::Counter> counters_;
};

}  // namespace

Nanoseconds Wait::deadline() const {
  if (iterations == kForever) return kNever;
  return static_cast<Nanoseconds>(std::ceil(start + static_cast<double>(iterations) * period));
}

bool Wait::disturbed() const {
  return std::any_of(watches.begin(), watches.end(), [](const Watch& watch) {
    return std::memcmp(watch.address, &watch.value, watch.bytes) != 0;
  });
}

void Wait::finish(BlockState& state) const {
  for (const Counter& counter : counters) {
    const auto passed = static_cast<std::uint64_t>(std::max(0.0, state.time() - start) / period);
    set_counter(state, counter, values_of(state, counter.reg), std::min(passed, iterations));
  }
}

std::optional<Wait> find_wait(BlockState& state, const Loop& loop, bool alone,
                              std::uint64_t guess) {
  return WaitSearch(state, loop, alone).run(guess);
}

}  // namespace overlap::ptx
