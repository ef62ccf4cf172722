#include "vgpu/ptx/rehearsal.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "vgpu/ptx/access.hpp"

namespace overlap::ptx {

bool Rehearsal::run(double time) {
  const Threads all = state_.path.threads;
  time_ = time;
  try {
    come_round(all);
  } catch (const KernelFault&) {
    harmless_ = false;
  }
  // What else the loop does only shortens its sleep, which ends at a tick.
  if (tick_ != 0) wait.period -= std::fmod(wait.period, tick_);
  state_.path.threads = all;
  state_.focus();
  return harmless_;
}

void Rehearsal::come_round(const Threads& all) {
  arrivals_.resize(loop_.last - loop_.first + 1);
  arrivals_[0] = all;
  for (std::uint32_t index = loop_.first; index <= loop_.last && harmless_; ++index) {
    if (arrivals_[index - loop_.first].empty()) continue;
    state_.path.threads = arrivals_[index - loop_.first];
    state_.focus();
    const BasicBlock& block = state_.grid.program.blocks[index];
    wait.period += block.price.latency / state_.grid.config.cycles_per_nanosecond;
    for (std::size_t at = 0; at + 1 < block.code.size() && harmless_; ++at) execute(block.code[at]);
    if (harmless_) leave(block, index, all);
  }
}

void Rehearsal::execute(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::compute: return compute(instruction);
    case Op::load:
    case Op::store:
    case Op::atomic: return access(instruction);
    case Op::clock: reads_clock = true; return state_.write_clock(instruction, time_);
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

void Rehearsal::compute(const Instruction& instruction) {
  const Trait trait = instruction.primitive->trait;
  // A counter could step over the value that it is compared with.
  if (instruction.primitive->rule == Rule::equality) note_which_is_ahead(instruction);
  const std::uint64_t before = trait == Trait::periodic ? hash_of(instruction.in[0]) : 0;
  state_.execute(instruction);
  const Operand& result = instruction.out[0];
  if (result.width == Width::predicate) {
    const Threads ayes = state_.where(result, false);
    course.decisions.insert(course.decisions.end(), ayes.lanes.begin(),
                            ayes.lanes.begin() + state_.grid.warps);
  } else if (trait == Trait::periodic) {
    const std::uint64_t after = hash_of(result);
    course.periodic.push_back({after, before - after});
  }
}

void Rehearsal::note_which_is_ahead(const Instruction& comparison) {
  const int sign = comparison.in[0].width == Width::wide ? 63 : 31;
  std::uint64_t behind = 0;
  state_.path.threads.for_each([&](int warp, int lane) {
    behind +=
        (state_.value(comparison.in[0], warp, lane) - state_.value(comparison.in[1], warp, lane)) >>
            sign &
        1;
  });
  course.decisions.push_back(behind);
}

/// It is linear, so the hash of a difference is the difference of the hashes.
std::uint64_t Rehearsal::hash_of(const Operand& operand) const {
  std::uint64_t hash = 0;
  state_.path.threads.for_each([&](int warp, int lane) {
    hash = hash * 0x9E3779B97F4A7C15 + state_.value(operand, warp, lane);
  });
  return hash;
}

/// A store or an atomic operation is harmless if it leaves the value that was there.
void Rehearsal::access(const Instruction& instruction) {
  const std::uint32_t bytes = instruction.access_bytes;
  const std::uint64_t address_mask = instruction.in[0].width == Width::word ? 0xFFFFFFFF : ~0ULL;
  const std::size_t first_watch = wait.watches.size();
  std::uint64_t watched = 0;
  Window window;
  for (const int warp : SetBits{state_.path.threads.warps}) {
    const std::uint32_t lanes = state_.path.threads.lanes[warp];
    std::array<std::uint64_t, kWarpSize> pointers{};
    for (const int lane : SetBits{lanes}) {
      const std::uint64_t address =
          (state_.value(instruction.in[0], warp, lane) + instruction.offset) & address_mask;
      const int thread = warp * kWarpSize + lane;
      if (!window.holds(address) || (address & (bytes - 1)) != 0) {
        window = find_window(state_, instruction, address, thread);
      }
      pointers[lane] = window.host_address(address, thread);
      if (pointers[lane] != watched) watch(watched = pointers[lane], bytes);
    }
    move_data(state_, instruction, warp, lanes, pointers.data());
    if (instruction.op != Op::load) undo_changes(first_watch);
    if (!harmless_) return;
  }
  if (window.space != Space::global || instruction.op == Op::store) return;
  wait.watches_global = true;
  const float cycles = window.on_host ? kLoadsPerHostTrip * kDeviceMemoryCycles : kL2CacheCycles;
  wait.period += cycles / state_.grid.config.cycles_per_nanosecond;
}

void Rehearsal::watch(std::uint64_t pointer, std::uint32_t bytes) {
  course.decisions.push_back(pointer);
  for (std::uint32_t at = 0; at < bytes; at += 8) {
    Wait::Watch watch{reinterpret_cast<void*>(pointer + at), std::min(bytes, 8U), 0};
    std::memcpy(&watch.value, watch.address, watch.bytes);
    wait.watches.push_back(watch);
  }
}

void Rehearsal::undo_changes(std::size_t first_watch) {
  for (std::size_t at = first_watch; at < wait.watches.size(); ++at) {
    const Wait::Watch& watch = wait.watches[at];
    if (std::memcmp(watch.address, &watch.value, watch.bytes) == 0) continue;
    std::memcpy(watch.address, &watch.value, watch.bytes);
    harmless_ = false;
  }
}

void Rehearsal::leave(const BasicBlock& block, std::uint32_t index, const Threads& all) {
  const Instruction& ending = block.code.back();
  Threads rest = state_.path.threads;
  if (ending.op == Op::branch) {
    const Threads taken = state_.where(ending.in[0], ending.variant != 0);
    rest.remove(taken);
    send(taken, index, block.successors[0]);
  } else if (ending.op == Op::sleep) {
    const double time = sleep_time(state_, ending);
    course.decisions.push_back(static_cast<std::uint64_t>(time));
    time_ += time;
    wait.period += time;
    tick_ = time;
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

void Rehearsal::send(const Threads& threads, std::uint32_t from, std::uint32_t to) {
  if (threads.empty() || to == loop_.first) return;
  harmless_ &= to > from && to <= loop_.last;
  if (harmless_) arrivals_[to - loop_.first].add(threads);
}

}  // namespace overlap::ptx
