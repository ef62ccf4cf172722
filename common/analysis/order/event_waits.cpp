#include "analysis/order/event_waits.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "analysis/order/call_order.hpp"

namespace overlap::analysis {
namespace {

/// Who waits: a stream, or kNone for the host.
Index waiter_of(const Call& wait) {
  return wait.kind == CallKind::wait_event ? wait.stream : kNone;
}

/// By stream, the calls so far that issued work.
using IssuedWork = std::map<Index, std::vector<Index>>;

/// Whether the record comes after some work that was issued behind the wait.
bool follows_work_behind(Index record, Index wait, Index waiter, const IssuedWork& issued,
                         const CallOrder& order) {
  return std::ranges::any_of(issued, [&](const auto& entry) {
    const auto& [stream, calls] = entry;
    const auto next = std::ranges::upper_bound(calls, wait);
    return (waiter == kNone || stream == waiter) && next != calls.end() &&
           order.is_before(*next, record);
  });
}

bool follows_all_work(Index waiter, const IssuedWork& issued, const CallOrder& order) {
  return std::ranges::all_of(issued, [&](const auto& entry) {
    const Index last = entry.second.back();
    return waiter == kNone ? order.has_awaited(0, last) : order.stream_follows(waiter, 0, last);
  });
}

Index last_unawaited_work(Index stream, const IssuedWork& issued, const CallOrder& order) {
  const auto calls = issued.find(stream);
  if (calls == issued.end() || order.has_awaited(0, calls->second.back())) return kNone;
  return calls->second.back();
}

/// Marks the spare ones among waits that were made with no work or record between them.
void mark_spare(std::span<EventWait> waits, const Trace& trace, const SourceLines& lines,
                const IssuedWork& issued, const CallOrder& order) {
  const auto loop_of = [&](const EventWait& wait) {
    return std::pair(lines.of(wait.call), waiter_of(trace.calls[wait.call]));
  };
  std::set<std::pair<Index, Index>> loops_that_found_record;
  for (const EventWait& wait : waits) {
    if (wait.found_record) loops_that_found_record.insert(loop_of(wait));
  }
  for (EventWait& wait : waits) {
    wait.is_spare = !wait.found_record && loops_that_found_record.contains(loop_of(wait)) &&
                    follows_all_work(loop_of(wait).second, issued, order);
  }
}

}  // namespace

std::vector<EventWait> event_waits(const Trace& trace, const SourceLines& lines) {
  std::vector<EventWait> waits;
  std::map<Index, std::vector<std::size_t>> early_by_event, without_work_by_waiter;
  std::set<Index> recorded;
  IssuedWork issued;
  CallOrder order(trace, 0, CallOrder::Rules::explicit_only);
  std::size_t marked = 0;
  const auto mark_latest = [&] {
    mark_spare(std::span(waits).subspan(std::exchange(marked, waits.size())), trace, lines, issued,
               order);
  };
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    if (waits_for_event(call) && call.event != kNone) {
      const bool found_record = recorded.contains(call.event);
      if (!found_record) early_by_event[call.event].push_back(waits.size());
      without_work_by_waiter[waiter_of(call)].push_back(waits.size());
      waits.push_back({index, found_record});
    } else if (call.kind != CallKind::other) {
      mark_latest();
    }
    order.add(call);
    if (call.kind == CallKind::enqueue) {
      issued[call.stream].push_back(index);
      for (const Index waiter : {call.stream, kNone}) {
        for (const std::size_t wait : std::exchange(without_work_by_waiter[waiter], {})) {
          waits[wait].guarded_work = index;
        }
      }
    } else if (call.kind == CallKind::record_event && recorded.insert(call.event).second) {
      for (const std::size_t early : early_by_event[call.event]) {
        EventWait& wait = waits[early];
        wait.later_record = index;
        wait.recorded_work = last_unawaited_work(call.stream, issued, order);
        wait.record_follows_guarded_work =
            follows_work_behind(index, wait.call, waiter_of(trace.calls[wait.call]), issued, order);
      }
    }
  }
  mark_latest();
  return waits;
}

}  // namespace overlap::analysis
