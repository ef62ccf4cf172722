// The part of Runner that stops paths at barriers, warp operations and waits, and frees them again.

#include <algorithm>
#include <utility>

#include "vgpu/ptx/runner.hpp"

namespace overlap::ptx {

std::uint64_t vote_result(const Instruction& barrier, int ayes, int voters) {
  const auto op = static_cast<BarrierOp>(barrier.variant);
  return op == BarrierOp::count ? ayes : op == BarrierOp::all ? ayes == voters : ayes != 0;
}

std::uint32_t members_named(const BlockState& state, const Instruction& operation, int warp,
                            std::uint32_t lanes) {
  std::uint32_t members = 0;
  for (const int lane : SetBits{operation.in[0].stride == 0 ? 1 : lanes}) {
    members |= state.value(operation.in[0], warp, lane);
  }
  return members & state.live.lanes[warp];
}

double sleep_time(const BlockState& state, const Instruction& sleep) {
  constexpr std::uint64_t kShortestSleep = 32;
  constexpr std::uint64_t kLongestSleep = 1'000'000;
  // The hardware wakes a sleeper at the next tick of a timer, whose period is a power of two.
  const std::uint64_t asked = std::min(state.largest(sleep.in[0]), kLongestSleep);
  return asked == 0 ? 0 : static_cast<double>(std::bit_ceil(std::max(asked, kShortestSleep)));
}

Runner::Halted& Runner::halt(Halt reason) {
  return halted_.emplace_back(Halted{reason, state_.path});
}

/// `test` sees each halted path in focus, and may change it on its way back to the ready ones.
template <class Test>
bool Runner::resume_if(Test test) {
  longest_.join(state_.path.chain);
  const auto resumed = std::erase_if(halted_, [&](const Halted& halted) {
    state_.path = halted.path;
    state_.focus();
    if (!test(halted)) return false;
    enqueue(state_.path);
    return true;
  });
  return resumed != 0;
}

bool Runner::arrive(const BasicBlock& block) {
  constexpr std::uint32_t kBarriers = 16;
  const Instruction& ending = block.code.back();
  const auto op = static_cast<BarrierOp>(ending.variant);

  const auto number_of = [&](int warp, int lane) { return state_.value(ending.in[0], warp, lane); };
  for (Threads rest = state_.path.threads; !rest.empty();) {
    std::uint64_t number = number_of(0, 0);
    state_.path.threads =
        ending.in[0].stride == 0 ? std::exchange(rest, {}) : rest.take_alike(number, number_of);
    number %= kBarriers;
    if (number >= barriers_.size()) barriers_.resize(number + 1);
    Barrier& barrier = barriers_[number];
    barrier.arrived.add(state_.path.threads);
    barrier.expected = ending.in[1] ? state_.largest(ending.in[1]) : 0;
    barrier.chain.join(state_.path.chain);
    if (ending.in[2]) barrier.ayes += state_.where(ending.in[2], false).count();
    if (op == BarrierOp::arrive) {
      Path onward = state_.path;
      onward.block = block.successors[0];
      enqueue(onward);
    } else {
      halt(Halt::barrier).barrier = number;
    }
  }
  release_barriers();
  return false;
}

bool Runner::release_barriers() {
  bool released = false;
  for (std::uint32_t number = 0; number < barriers_.size(); ++number) {
    Barrier& barrier = barriers_[number];
    if (barrier.arrived.empty()) continue;
    Threads missing = state_.live;
    missing.remove(barrier.arrived);
    const std::uint32_t whole_warps = std::popcount(barrier.arrived.warps & ~missing.warps);
    if (!missing.empty() && (barrier.expected == 0 || whole_warps * kWarpSize < barrier.expected))
      continue;

    released |= resume_if([&](const Halted& halted) {
      if (halted.reason != Halt::barrier || halted.barrier != number) return false;
      const BasicBlock& block = blocks_[halted.path.block];
      const Instruction& ending = block.code.back();
      if (ending.out[0])
        state_.fill(ending.out[0], vote_result(ending, barrier.ayes, barrier.arrived.count()));
      state_.path.block = block.successors[0];
      state_.path.chain = barrier.chain;
      state_.path.chain.line_up(state_.path.threads.warps);
      return true;
    });
    barrier = {};
  }
  return released;
}

/// Takes along those that already wait here, and leaves behind the warps that still lack a member.
bool Runner::gather_warps(const BasicBlock& block) {
  Path& path = state_.path;
  if (path.exchanged) return true;
  std::erase_if(halted_, [&](const Halted& halted) {
    if (halted.reason != Halt::warp || halted.path.block != path.block ||
        halted.path.depth != path.depth) {
      return false;
    }
    path.absorb(halted.path);
    return true;
  });
  Threads incomplete;
  for (const int warp : SetBits{path.threads.warps}) {
    const std::uint32_t lanes = path.threads.lanes[warp];
    if ((members_named(state_, block.code.front(), warp, lanes) & ~lanes) != 0)
      incomplete.set(warp, lanes);
  }
  if (!incomplete.empty()) halt(Halt::warp).path.threads = incomplete;
  path.threads.remove(incomplete);
  if (path.threads.empty()) return false;
  state_.focus();
  return true;
}

/// Lanes may meet from different places in the code, as with a __syncwarp() in each of two
/// branches.
bool Runner::release_warps(bool regardless) {
  Threads& present = state_.exchanging = {};
  for (const Halted& halted : halted_) {
    if (halted.reason == Halt::warp) present.add(halted.path.threads);
  }
  if (present.empty()) return false;
  state_.exchange.resize(std::size_t{kMostWarps} * kWarpSize);

  bool released = false;
  for (Halted& halted : halted_) {
    if (halted.reason != Halt::warp) continue;
    const Instruction& operation = blocks_[halted.path.block].code.front();
    Path& path = state_.path = halted.path;
    state_.focus();
    for (const int warp : SetBits{path.threads.warps}) {
      const std::uint32_t lanes = path.threads.lanes[warp];
      auto* row = reinterpret_cast<std::byte*>(&state_.exchange[warp * kWarpSize]);
      for (const int lane : SetBits{operation.in[1] ? lanes : 0}) {
        set_lane(row, operation.in[1].width, lane, state_.value(operation.in[1], warp, lane));
      }
      const std::uint32_t absent =
          members_named(state_, operation, warp, lanes) & ~present.lanes[warp];
      if (absent != 0 && !regardless) path.threads.set(warp, 0);
    }
    if (path.threads.empty()) continue;
    halted.path.threads.remove(path.threads);
    path.exchanged = released = true;
    enqueue(path);
  }
  std::erase_if(halted_, [](const Halted& halted) { return halted.path.threads.empty(); });
  return released;
}

bool Runner::end_waits() {
  state_.path.chain = longest_;
  return resume_if([&](const Halted& halted) {
    if (halted.reason != Halt::waiting) return false;
    const Nanoseconds deadline = halted.wait.deadline();
    if ((deadline == kNever || deadline > state_.now) && !halted.wait.disturbed()) return false;
    state_.path.chain = longest_;
    state_.path.chain.line_up(state_.path.threads.warps);
    halted.wait.finish(state_);
    return true;
  });
}

bool Runner::unblock() {
  if (release_barriers() || release_warps(false) || end_waits()) return true;
  if (resume_if([](const Halted& halted) { return halted.reason == Halt::yielded; })) {
    // Time must pass for the others' deadlines to come.
    paused_ = first_waiter() != nullptr;
    return !paused_;
  }
  // Naming a lane that never comes is undefined, and hardware often lets it pass.
  return first_waiter() == nullptr && release_warps(true);
}

const Runner::Halted* Runner::first_waiter() const {
  const auto found = std::find_if(halted_.begin(), halted_.end(), [](const Halted& halted) {
    return halted.reason == Halt::waiting;
  });
  return found == halted_.end() ? nullptr : &*found;
}

/// The load that a loop polls with, or else the end of its first basic block.
const Instruction& Runner::waiting_instruction(const Halted& waiter) const {
  const auto& code = blocks_[waiter.path.block].code;
  return *std::find_if(code.begin(), code.end() - 1, [&](const Instruction& instruction) {
    return waiter.reason == Halt::waiting &&
           (instruction.op == Op::load || instruction.op == Op::atomic);
  });
}

Step Runner::idle_step() {
  Step step{Status::sleeping};
  for (const Halted& halted : halted_) {
    if (halted.reason != Halt::waiting) continue;
    if (halted.wait.watches_global) step.status = Status::waiting;
    const Nanoseconds deadline = halted.wait.deadline();
    if (deadline != kNever && (step.until == kNever || deadline < step.until))
      step.until = deadline;
  }
  if (step.status == Status::waiting || step.until != kNever) return step;

  const Halted* waiter = first_waiter();
  const Halted& stuck = waiter != nullptr ? *waiter : halted_.front();
  state_.path = stuck.path;
  state_.fail(FaultCause::endless, waiting_instruction(stuck),
              waiter != nullptr ? "is in a loop that can never end"
                                : "waits at a barrier that the others can never reach");
}

bool Runner::woken() const {
  return std::any_of(halted_.begin(), halted_.end(),
                     [](const Halted& halted) { return halted.wait.disturbed(); });
}

const SourceLine& Runner::waiting_at() const {
  const Halted* waiter = first_waiter();
  return *(waiter != nullptr ? waiting_instruction(*waiter) : blocks_.front().code.back()).source;
}

}  // namespace overlap::ptx
