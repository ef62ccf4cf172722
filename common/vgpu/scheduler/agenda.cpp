#include "vgpu/scheduler/agenda.hpp"

#include <algorithm>

namespace overlap::vgpu {
namespace {

constexpr auto kRunsLater = [](const auto& a, const auto& b) {
  return a.time != b.time ? a.time > b.time : a.serial > b.serial;
};

}  // namespace

void Agenda::at(Nanoseconds time, Action action) {
  if (free_slots_.empty()) {
    free_slots_.push_back(actions_.size());
    actions_.emplace_back();
  }
  const auto slot = free_slots_.back();
  free_slots_.pop_back();
  actions_[slot] = std::move(action);
  entries_.push_back({std::max(time, now_), serial_++, slot});
  std::push_heap(entries_.begin(), entries_.end(), kRunsLater);
}

void Agenda::advance_to(Nanoseconds time) {
  while (!entries_.empty() && entries_.front().time <= time) {
    std::pop_heap(entries_.begin(), entries_.end(), kRunsLater);
    const Entry entry = entries_.back();
    entries_.pop_back();
    now_ = entry.time;
    const Action action = std::move(actions_[entry.slot]);
    free_slots_.push_back(entry.slot);
    action();
  }
  now_ = std::max(now_, time);
}

// Putting an alarm off adds nothing to the agenda: the check that is already there looks again.
void Alarm::set(Nanoseconds time) {
  due_ = std::max(time, agenda_.now());
  if (next_check_ != kNever && next_check_ <= due_) return;
  next_check_ = due_;
  agenda_.at(due_, [this] { check(); });
}

void Alarm::set_by(Nanoseconds time) {
  if (!is_set() || time < due_) set(time);
}

void Alarm::check() {
  if (next_check_ != agenda_.now()) return;
  next_check_ = kNever;
  if (due_ == agenda_.now()) {
    cancel();
    action_();
  } else if (is_set()) {
    set(due_);
  }
}

}  // namespace overlap::vgpu
