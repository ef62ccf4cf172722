#include "vgpu/host/polling.hpp"

#include <algorithm>
#include <array>

#include "vgpu/host/accesses.hpp"
#include "vgpu/host/threads.hpp"

namespace overlap::vgpu::host {
namespace {

constexpr int kLooksBeforeSkipping = 32;
/// A loop that takes longer between two looks is doing something.
constexpr Nanoseconds kLongestIdleRound = 20;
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
  Nanoseconds last_look = 0;
  std::array<const void*, 32> flags{};
  std::size_t flags_seen = 0;
};

constinit thread_local History history;

bool is_repeated(const Poll& look) {
  const bool moved_on = history.last_access != access_state.last_address;
  history.last_access = access_state.last_address;
  if (look.flag && std::count(history.flags.begin(), history.flags.end(), look.flag) == 0) {
    history.flags[history.flags_seen++ % history.flags.size()] = look.flag;
    return false;
  }
  return !moved_on && now() - history.last_look <= kLongestIdleRound;
}

void skip_forward(const Poll& look, Streak& streak) {
  const Nanoseconds waited = now() - streak.start;
  current_thread->is_polling = !streak.reads_clock;
  if (streak.reads_clock) {
    current_thread->clock += std::min(waited / kClockStepsPerWait, kLongestClockStep);
  } else if (const Nanoseconds next = next_activity(); next != kNever) {
    streak.hopeless_looks = 0;
    current_thread->clock +=
        std::clamp<Nanoseconds>(next - now() + 1, 0, waited / kFlagStepsPerWait);
    catch_up();
  } else if (look.is_on_device && ++streak.hopeless_looks > kHopelessLooks) {
    stop_here(FaultKind::deadlock,
              "The host polls in a loop, and nothing is left that could change what it sees.");
  }
}

}  // namespace

void note_progress() {
  history.streak = {};
  current_thread->is_polling = false;
}

bool poll(const Poll& look) {
  const bool is_waiting = is_repeated(look);
  if (!is_waiting) note_progress();
  Streak& streak = history.streak;
  if (streak.looks++ == 0) streak.start = now();
  streak.reads_clock = streak.reads_clock || look.is_clock;
  current_thread->clock += look.cost;
  if (streak.looks > kLooksBeforeSkipping) skip_forward(look, streak);
  catch_up_if_far_ahead();
  history.last_look = now();
  // Other threads have run in between.
  access_state.last_address = history.last_access;
  return is_waiting;
}

}  // namespace overlap::vgpu::host
