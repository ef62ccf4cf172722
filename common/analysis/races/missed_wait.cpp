#include "analysis/races/missed_wait.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "analysis/locations.hpp"
#include "analysis/races/trial.hpp"

namespace overlap::analysis {
namespace {

using Flaw = MissedWait::Flaw;

/// Each trial replays the vicinity twice.
constexpr int kMostTrials = 4;

bool takes_event(const Call& call) {
  return (waits_for_event(call) || call.kind == CallKind::query_event) && call.event != kNone;
}

class MissedWaitSearch {
 public:
  MissedWaitSearch(const Trace& trace, const Race& race)
      : trace_(trace),
        race_(race),
        stream_(trace.operations[race.earlier].stream),
        near_(trace, race),
        order_(trace, near_.first) {
    for (Index index = near_.first; index < near_.end; ++index) {
      const Call& call = trace.calls[index];
      order_.add(call);
      if (call.kind == CallKind::record_event) records_[call.event].push_back(index);
      if (takes_event(call) || call.kind == CallKind::sync_stream) waits_.push_back(index);
    }
  }

  /// The surest signs are looked for first, and of each the nearest to the later side.
  std::optional<MissedWait> find() {
    if (const auto missed = late_wait_in_ring()) return missed;
    using Check = std::optional<MissedWait> (MissedWaitSearch::*)(Index);
    for (const Check check :
         {&MissedWaitSearch::replaced_record, &MissedWaitSearch::wait_for_nothing,
          &MissedWaitSearch::mistimed_record, &MissedWaitSearch::misdirected_wait}) {
      for (auto wait = waits_.rbegin(); wait != waits_.rend(); ++wait) {
        if (*wait >= race_.deadline) continue;
        if (const auto missed = (this->*check)(*wait)) return missed;
      }
    }
    if (const auto missed = late_wait()) return missed;
    const Index good = first_good_record(race_.deadline);
    // The host would go on to read the last round's results, which no event covers.
    const bool leaves_a_race = race_.later == kNone && last_round_is_unrecorded();
    if (good != kNone && !leaves_a_race) return MissedWait{Flaw::never_awaited, kNone, kNone, good};
    return opposite_wait();
  }

 private:
  const Call& call(Index index) const { return trace_.calls[index]; }
  bool follows_work(Index record) const { return order_.is_before(race_.earlier_call, record); }

  bool holds_later_side(Index wait) const {
    return call(wait).kind == CallKind::wait_event ? call(wait).stream == race_.waiter
                                                   : call(wait).thread == race_.thread;
  }

  /// The latest record of the wait's event before it, or the first after it.
  Index record_before(Index wait) {
    const std::vector<Index>& records = records_[call(wait).event];
    const auto next = std::ranges::upper_bound(records, wait);
    return next == records.begin() ? kNone : *std::prev(next);
  }
  Index record_after(Index wait) {
    const std::vector<Index>& records = records_[call(wait).event];
    const auto next = std::ranges::upper_bound(records, wait);
    return next == records.end() ? kNone : *next;
  }

  /// The first record in the work's own stream that follows it, and is still in force at `end`.
  Index first_good_record(Index end) const {
    Index first = kNone;
    for (const auto& [event, records] : records_) {
      const auto next = std::ranges::lower_bound(records, end);
      if (next == records.begin()) continue;
      const Index record = *std::prev(next);
      if (call(record).stream == stream_ && follows_work(record)) first = std::min(first, record);
    }
    return first;
  }

  /// Whether the work's line runs again in its stream after the last record there.
  bool last_round_is_unrecorded() const {
    for (Index index = race_.deadline; index-- > race_.earlier_call;) {
      if (call(index).stream != stream_) continue;
      if (call(index).kind == CallKind::record_event) return false;
      if (call(index).site == call(race_.earlier_call).site) return true;
    }
    return false;
  }

  /// Whether the wait guards a slot of a ring: the event's next record follows work that the wait
  /// holds. Such a wait is meant for the record before it, and in the first round there is none.
  bool guards_slot(Index wait) {
    const Index next = record_after(wait);
    if (next == kNone || call(wait).kind != CallKind::wait_event) return false;
    const Index held = first_work_in(call(wait).stream, wait, next);
    return held != kNone && order_.is_before(held, next);
  }

  /// The first call between two others that issues work in the stream, or kNone.
  Index first_work_in(Index stream, Index after, Index before) const {
    for (Index index = after + 1; index < before; ++index) {
      if (call(index).kind == CallKind::enqueue && call(index).stream == stream) return index;
    }
    return kNone;
  }

  /// Whether both records are rounds of one line, which first ran before the work's line did. The
  /// second then follows the work only because it stands ahead of the next round's.
  bool records_ahead_in_each_round(Index record, Index next) const {
    const auto line_of = [&](Index index) { return location_of(trace_, call(index).site); };
    const Location line = line_of(record), work = line_of(race_.earlier_call);
    if (line.file.empty() || line != line_of(next)) return false;
    std::set<Index> seen;
    for (Index index = 0; index < record; ++index) {
      if (!seen.insert(call(index).site).second) continue;
      if (call(index).kind == CallKind::record_event && line_of(index) == line) break;
      if (call(index).kind == CallKind::enqueue && line_of(index) == work) return false;
    }
    return true;
  }

  /// Whether the wait's line runs again between the record and the later side. That round is then
  /// the one that was meant to order the two.
  bool runs_again_after(Index wait, Index record) const {
    const Location line = location_of(trace_, call(wait).site);
    return !line.file.empty() && std::ranges::any_of(waits_, [&](Index other) {
      return record < other && other < race_.deadline && holds_later_side(other) &&
             location_of(trace_, call(other).site) == line;
    });
  }

  Index next_round_of(Index wait) const {
    const auto next =
        std::find_if(std::ranges::upper_bound(waits_, wait), waits_.end(),
                     [&](Index other) { return call(other).site == call(wait).site; });
    return next == waits_.end() || call(*next).event != call(wait).event ? kNone : *next;
  }

  bool is_spare(Index wait) { return ++trials_ <= kMostTrials && can_replace(trace_, race_, wait); }

  /// Whether the waiting stream goes on to work that may need the wait: it shares a buffer with the
  /// earlier side, or the line has several streams wait. This run's bytes need not show that need.
  bool guards_other_work(Index wait) const {
    const Index stream = call(wait).stream;
    if (stream == stream_) return false;
    const bool has_fellows = std::ranges::any_of(waits_, [&](Index other) {
      return call(other).site == call(wait).site && call(other).stream != stream &&
             call(other).event == call(wait).event && call(other).stream != race_.waiter;
    });
    const std::vector<ByteRange>& buffers = trace_.operations[race_.earlier].ranges;
    return std::ranges::any_of(trace_.operations, [&](const Operation& operation) {
      if (operation.stream != stream || operation.call < wait || !near_.contains(operation.call)) {
        return false;
      }
      return has_fellows ||
             std::ranges::find_first_of(operation.ranges, buffers, {}, &ByteRange::address,
                                        &ByteRange::address) != operation.ranges.end();
    });
  }

  std::optional<MissedWait> replaced_record(Index wait) {
    if (wait < race_.earlier_call || !takes_event(call(wait)) || !holds_later_side(wait)) return {};
    const std::vector<Index>& records = records_[call(wait).event];
    const auto end = std::ranges::upper_bound(records, wait);
    const auto good = std::find_if(std::upper_bound(records.begin(), end, race_.earlier_call), end,
                                   [&](Index record) { return follows_work(record); });
    if (good == end || follows_work(*std::prev(end))) return {};
    return MissedWait{Flaw::record_replaced, wait, *std::prev(end), *good};
  }

  /// A wait whose event is recorded only later may be a loop's first round. This one cannot be.
  std::optional<MissedWait> wait_for_nothing(Index wait) {
    const bool has_no_record =
        near_.first == 0 && takes_event(call(wait)) && records_[call(wait).event].empty();
    return has_no_record && holds_later_side(wait) ? misdirected_wait(wait) : std::nullopt;
  }

  std::optional<MissedWait> mistimed_record(Index wait) {
    if (!takes_event(call(wait)) || !holds_later_side(wait)) return {};
    const Index taken = record_before(wait), next = record_after(wait);
    const bool next_is_good = next != kNone && call(next).stream == stream_ && follows_work(next);
    // A record that comes only after more work in its stream is there for that work.
    const bool is_premature = next_is_good && taken == kNone && wait > race_.earlier_call &&
                              first_work_in(stream_, wait, next) == kNone;
    if (is_premature || (next_is_good && next < race_.deadline)) {
      // A wait that is issued before the work is often there for an earlier round's.
      if (!guards_slot(wait) && !runs_again_after(wait, next) && is_spare(wait))
        return MissedWait{Flaw::record_after_wait, wait, taken, next};
      // Its own next round takes the good record, and only comes too late.
      const Index again = next_round_of(wait);
      if (again != kNone && again >= race_.deadline && wait > race_.earlier_call &&
          record_before(again) == next) {
        return MissedWait{Flaw::wait_after_use, again, next, next};
      }
    }
    if (wait < race_.earlier_call || taken == kNone || call(taken).stream != stream_ ||
        taken > race_.earlier_call) {
      return {};
    }
    // Either cure only moves the mark further down one stream, which loses no order.
    const Index good = first_good_record(wait);
    if (good == kNone || records_ahead_in_each_round(taken, good)) {
      return MissedWait{Flaw::record_before_work, wait, taken};
    }
    return MissedWait{Flaw::other_event, wait, taken, good};
  }

  std::optional<MissedWait> misdirected_wait(Index wait) {
    if (wait < race_.earlier_call) return {};
    if (!takes_event(call(wait))) {
      const bool is_for_neither = call(wait).stream != stream_ && call(wait).stream != race_.waiter;
      if (!holds_later_side(wait) || !is_for_neither || !is_spare(wait)) return {};
      return MissedWait{Flaw::other_stream_awaited, wait};
    }
    const Index taken = record_before(wait);
    if (!holds_later_side(wait)) {
      const bool is_misplaced = call(wait).kind == CallKind::wait_event && race_.waiter != kNone &&
                                taken != kNone && follows_work(taken) && is_spare(wait);
      if (!is_misplaced) return {};
      if (guards_other_work(wait)) return MissedWait{Flaw::other_waiter_only, wait, taken, taken};
      return MissedWait{Flaw::other_stream_waits, wait, taken, taken};
    }
    if (follows_work(taken) || (taken == kNone && guards_slot(wait)) || !is_spare(wait)) return {};
    const Index good = first_good_record(wait);
    if (good != kNone) return MissedWait{Flaw::other_event, wait, taken, good};
    if (taken == kNone && near_.first == 0) return MissedWait{Flaw::never_recorded, wait};
    if (taken == kNone || taken < race_.earlier_call) return {};
    return MissedWait{Flaw::record_elsewhere, wait, taken};
  }

  /// The host's very next call is the wait that it needed, and that line goes round a ring of
  /// events. There it is as it should be that each wait comes before its slot's next record.
  std::optional<MissedWait> late_wait_in_ring() {
    const Index wait = race_.deadline;
    if (race_.later != kNone || !std::ranges::binary_search(waits_, wait) ||
        !takes_event(call(wait)) || !holds_later_side(wait)) {
      return {};
    }
    const Index taken = record_before(wait);
    const auto is_for_another_slot = [&](Index other) {
      return other < wait && call(other).site == call(wait).site &&
             call(other).event != call(wait).event;
    };
    if (taken == kNone || !follows_work(taken) ||
        std::ranges::none_of(waits_, is_for_another_slot)) {
      return {};
    }
    return MissedWait{Flaw::wait_after_use, wait, taken, taken};
  }

  std::optional<MissedWait> late_wait() {
    const auto first_late = std::ranges::lower_bound(waits_, race_.deadline);
    for (const Index wait : std::span(first_late, waits_.end())) {
      if (!takes_event(call(wait)) || !holds_later_side(wait)) continue;
      const Index taken = record_before(wait);
      if (taken >= race_.deadline || !follows_work(taken)) continue;
      // One that is in place for a later round of a loop is not to be moved.
      const bool ran_before = std::any_of(waits_.begin(), first_late, [&](Index other) {
        return call(other).site == call(wait).site;
      });
      if (ran_before) break;
      return MissedWait{Flaw::wait_after_use, wait, taken, taken};
    }
    return {};
  }

  std::optional<MissedWait> opposite_wait() {
    for (const Index wait : waits_) {
      if (call(wait).kind != CallKind::wait_event || call(wait).stream != stream_) continue;
      const Index taken = record_before(wait);
      if (taken != kNone && call(taken).stream == race_.waiter) return {{Flaw::one_way, wait}};
    }
    return {};
  }

  const Trace& trace_;
  const Race& race_;
  const Index stream_;  ///< Of the earlier operation.
  const Vicinity near_;
  CallOrder order_;
  std::map<Index, std::vector<Index>> records_;  ///< By event.
  std::vector<Index> waits_;
  int trials_ = 0;
};

/// A thread's wait for an event, and its own next record of that event. Both are calls.
struct Turn {
  Index wait = kNone;
  Index record = kNone;
};

/// The turn that the thread is in at a call near the race, if it is in one.
std::optional<Turn> turn_at(const Trace& trace, const Race& race, Index thread, Index at) {
  const Vicinity near(trace, race);
  const auto is_its_event_call = [&](Index index) {
    const Call& call = trace.calls[index];
    return call.thread == thread && (takes_event(call) || call.kind == CallKind::record_event);
  };
  Index behind_wait = at, record = at;
  while (behind_wait > near.first && !is_its_event_call(behind_wait - 1)) --behind_wait;
  while (record < near.end && !is_its_event_call(record)) ++record;
  if (behind_wait <= near.first || record >= near.end) return std::nullopt;
  const Call &opening = trace.calls[behind_wait - 1], &closing = trace.calls[record];
  if (!takes_event(opening) || takes_event(closing) || opening.event != closing.event) {
    return std::nullopt;
  }
  return Turn{behind_wait - 1, record};
}

/// A race does not say which thread of the host made an access, so any other will do that is taking
/// turns by the event at that time. Its turn is the one that meets `first`, if one does.
std::optional<Turn> turn_of_access(const Trace& trace, const Race& race, Turn first) {
  const Vicinity near(trace, race);
  const Call& opening = trace.calls[first.wait];
  std::set<Index> threads{opening.thread};
  for (Index index = near.first; index < near.end; ++index) {
    const Call& call = trace.calls[index];
    if (call.event != opening.event || !threads.insert(call.thread).second) continue;
    const std::optional<Turn> present = turn_at(trace, race, call.thread, race.deadline);
    if (!present) continue;
    for (const Index at : {first.record, first.wait}) {
      if (const auto meeting = turn_at(trace, race, call.thread, at)) return meeting;
    }
    return present;
  }
  return std::nullopt;
}

/// The turns of the earlier side and of the later, if two threads take them by one event.
std::optional<std::pair<Turn, Turn>> turns_of(const Trace& trace, const Race& race) {
  const Index thread = trace.calls[race.earlier_call].thread;
  if (race.later != kNone && race.thread == thread) return std::nullopt;
  const std::optional<Turn> first = turn_at(trace, race, thread, race.earlier_call);
  if (!first) return std::nullopt;
  const std::optional<Turn> second = race.later == kNone
                                         ? turn_of_access(trace, race, *first)
                                         : turn_at(trace, race, race.thread, race.deadline);
  if (!second || trace.calls[first->wait].event != trace.calls[second->wait].event) {
    return std::nullopt;
  }
  return std::pair(*first, *second);
}

}  // namespace

Index event_of_turns(const Trace& trace, const Race& race) {
  const auto turns = turns_of(trace, race);
  return turns ? trace.calls[turns->first.wait].event : kNone;
}

bool turns_overlap(const Trace& trace, const Race& race) {
  const auto turns = turns_of(trace, race);
  return turns && turns->second.wait < turns->first.record;
}

std::optional<MissedWait> missed_wait_of(const Trace& trace, const Race& race) {
  if (const auto turns = turns_overlap(trace, race) ? turns_of(trace, race) : std::nullopt) {
    return MissedWait{Flaw::passed_by_two_threads, turns->second.wait, kNone, turns->first.record};
  }
  return MissedWaitSearch(trace, race).find();
}

}  // namespace overlap::analysis
