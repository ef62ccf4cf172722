#include "vgpu/host/polling.hpp"

#include <algorithm>
#include <array>

#include "vgpu/host/accesses.hpp"
#include "vgpu/host/threads.hpp"

namespace overlap::vgpu::host {
namespace {

constexpr int kLooksBeforeSkipping = 32;
/// A wait on the clock overshoots by at most this part of its length, and at most the longest step.
constexpr int kClockStepsPerWait = 1024;
constexpr Nanoseconds kLongestClockStep = 10'000;
/// Other waits end exactly, so their steps only need to let a loop with a count of its own run out.
constexpr int kFlagStepsPerWait = 64;
constexpr long kHopelessLooks = 2'000'000;

/// An unbroken series of looks with no work in between.
struct Streak {
  Nanoseconds start = 0;
  long looks = 0;
  long hopeless_looks = 0;
  bool reads_clock = false;
};

struct History {
  Streak streak;
  std::uintptr_t last_access = 0;
  std::array<const void*, 32> flags{};
  std::size_t flags_seen = 0;
};

constinit thread_local History history;

Loop classify(const Poll& look) {
  const bool moved_on = history.last_access != access_state.last_address;
  history.last_access = access_state.last_address;
  if (look.flag && std::count(history.flags.begin(), history.flags.end(), look.flag) == 0) {
    history.flags[history.flags_seen++ % history.flags.size()] = look.flag;
    return Loop::unknown;
  }
  return moved_on ? Loop::working : Loop::waiting;
}

Nanoseconds skip_of(const Poll& look, Streak& streak) {
  const Nanoseconds waited = now() - streak.start;
  if (streak.reads_clock) return std::min(waited / kClockStepsPerWait, kLongestClockStep);
  const Nanoseconds next = next_activity();
  if (next != kNever) {
    streak.hopeless_looks = 0;
    return std::max<Nanoseconds>(0, std::min(waited / kFlagStepsPerWait, next - now()));
  }
  if (look.is_on_device && ++streak.hopeless_looks > kHopelessLooks) {
    stop_here(FaultKind::deadlock,
              "The host polls in a loop, and nothing is left that could change what it sees.");
  }
  return 0;
}

}  // namespace

void note_progress() {
  history.streak = {};
  current_thread->is_polling = false;
}

Loop poll(const Poll& look) {
  const Loop loop = classify(look);
  if (loop != Loop::waiting) note_progress();
  Streak& streak = history.streak;
  if (streak.looks++ == 0) streak.start = now();
  streak.reads_clock = streak.reads_clock || look.is_clock;
  current_thread->clock += look.cost;
  if (streak.looks > kLooksBeforeSkipping) {
    current_thread->is_polling = !streak.reads_clock;
    const Nanoseconds skip = skip_of(look, streak);
    current_thread->clock += skip;
    if (skip > 0 && !streak.reads_clock) catch_up();
  }
  catch_up_if_far_ahead();
  // Other threads have run in between.
  access_state.last_address = history.last_access;
  return loop;
}

}  // namespace overlap::vgpu::host
