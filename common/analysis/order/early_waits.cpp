#include "analysis/order/early_waits.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/order/call_order.hpp"

namespace overlap::analysis {
namespace {

/// A loop that guards a buffer with the event of its previous use waits for an unrecorded event in
/// its first round, rightly. This tells those waits from mistakes, by all the waits of the run.
class FirstRounds {
 public:
  FirstRounds(const Trace& trace, const SourceLines& lines, const std::vector<EventWait>& waits)
      : trace_(trace), lines_(lines) {
    for (Index index = 0; index < trace.calls.size(); ++index) {
      if (trace.calls[index].kind == CallKind::enqueue) last_work_[lines.of(index)] = index;
    }
    for (const EventWait& wait : waits) {
      const Call& call = trace.calls[wait.call];
      if (wait.found_record) {
        sites_that_found_record_.insert(call.site);
        places_that_found_record_.insert(place_of(wait));
        events_found_.insert(call.event);
      } else {
        first_early_waits_.try_emplace(place_of(wait), wait);
        ++early_waits_[{place_of(wait), call.event}];
        if (wait.record_follows_guarded_work) guard_events_[place_of(wait)].insert(call.event);
      }
    }
  }

  bool contains(const EventWait& wait) const {
    const Call& call = trace_.calls[wait.call];
    const Place place = place_of(wait);
    if (wait.later_record == kNone) {
      // The run ended before this slot's turn. A second wait for it shows a forgotten record.
      return wait.is_spare || (wait.guards_work() && guard_events_.contains(place) &&
                               early_waits_.at({place, call.event}) == 1);
    }
    if (!wait.guards_work()) {
      return places_that_found_record_.contains(place) &&
             records_ahead_of_work(first_early_waits_.at(place));
    }
    if (wait.is_spare || sites_that_found_record_.contains(call.site) ||
        places_that_found_record_.contains(place)) {
      return true;
    }
    // Work cannot be meant to wait for a record that comes after that very work. But all later work
    // comes after a wait of the host's, so there it takes a second sign of a ring.
    return wait.record_follows_guarded_work &&
           (call.kind == CallKind::wait_event || events_found_.contains(call.event) ||
            guard_events_.at(place).size() > 1);
  }

 private:
  /// The lines of a wait and of the work behind it. The second tells apart the uses of a helper.
  using Place = std::pair<Index, Index>;

  Place place_of(const EventWait& wait) const {
    return {lines_.of(wait.call), lines_.of(wait.guarded_work)};
  }

  /// A loop of wait, record and work may have its wait too soon, or its record. Only its first
  /// round tells which: if the record there marks none of the loop's work, the wait has missed
  /// nothing.
  bool records_ahead_of_work(const EventWait& first) const {
    if (first.later_record == kNone || first.guarded_work == kNone ||
        trace_.calls[first.later_record].stream != trace_.calls[first.guarded_work].stream) {
      return false;
    }
    return first.recorded_work == kNone ||
           last_work_.at(lines_.of(first.recorded_work)) < first.call;
  }

  const Trace& trace_;
  const SourceLines& lines_;
  std::set<Index> sites_that_found_record_, events_found_;
  std::set<Place> places_that_found_record_;
  std::map<Place, std::set<Index>> guard_events_;
  std::map<std::pair<Place, Index>, int> early_waits_;
  std::map<Place, EventWait> first_early_waits_;
  std::map<Index, Index> last_work_;  ///< By line.
};

}  // namespace

std::vector<EventWait> early_waits(const Trace& trace, Window window) {
  // Most runs have none, and are spared the work of following their order.
  std::set<Index> recorded;
  const bool has_any = std::ranges::any_of(trace.calls, [&](const Call& call) {
    if (call.kind == CallKind::record_event) recorded.insert(call.event);
    return waits_for_event(call) && !recorded.contains(call.event);
  });
  if (!has_any) return {};

  const SourceLines lines(trace);
  std::vector<EventWait> waits = event_waits(trace, lines);
  const FirstRounds first_rounds(trace, lines, waits);
  std::erase_if(waits, [&](const EventWait& wait) {
    return wait.found_record || !window.contains(trace.calls[wait.call]) ||
           first_rounds.contains(wait);
  });
  return waits;
}

}  // namespace overlap::analysis
