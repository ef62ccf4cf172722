#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "trace/trace.hpp"

namespace overlap::vgpu {

using Action = std::function<void()>;

/// Virtual time, and what is due to happen in it. Actions of one time run in the order given.
class Agenda {
 public:
  Nanoseconds now() const { return now_; }
  Nanoseconds next_time() const { return entries_.empty() ? kNever : entries_.front().time; }

  /// A time in the past counts as now.
  void at(Nanoseconds time, Action action);
  void after(Nanoseconds delay, Action action) { at(now_ + delay, std::move(action)); }
  void advance_to(Nanoseconds time);

 private:
  struct Entry {
    Nanoseconds time;
    std::uint64_t serial;
    std::uint32_t slot;  ///< In actions_, so that the heap moves only plain data.
  };

  Nanoseconds now_ = 0;
  std::uint64_t serial_ = 0;
  std::vector<Entry> entries_;
  std::vector<Action> actions_;
  std::vector<std::uint32_t> free_slots_;
};

/// One action whose time may be changed as often as need be.
class Alarm {
 public:
  Alarm(Agenda& agenda, Action action) : agenda_(agenda), action_(std::move(action)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  void set(Nanoseconds time);
  /// Sets it, unless it is set to go off sooner.
  void set_by(Nanoseconds time);
  void cancel() { due_ = kNever; }
  bool is_set() const { return due_ != kNever; }

 private:
  void check();

  Agenda& agenda_;
  Action action_;
  Nanoseconds due_ = kNever;
  Nanoseconds next_check_ = kNever;
};

}  // namespace overlap::vgpu
