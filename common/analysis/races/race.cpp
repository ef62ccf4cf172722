#include "analysis/races/race.hpp"

#include <algorithm>

namespace overlap::analysis {

Index first_call_from(const Trace& trace, Nanoseconds time) {
  const auto is_earlier = [&](const Call& call) { return call.start < time; };
  return static_cast<Index>(std::ranges::partition_point(trace.calls, is_earlier) -
                            trace.calls.begin());
}

std::optional<Race> race_of(const Trace& trace, const Fault& fault) {
  if (fault.kind == FaultKind::stream_race && fault.operations.size() == 2) {
    const Index earlier = std::ranges::min(fault.operations);
    const Index later = std::ranges::max(fault.operations);
    const Operation &first = trace.operations[earlier], &second = trace.operations[later];
    if (second.call < first.call) return std::nullopt;
    return Race{earlier,     later,         first.call,
                second.call, second.stream, trace.calls[second.call].thread};
  }
  if (fault.kind != FaultKind::host_race || fault.operations.size() != 1) return std::nullopt;
  const Index call = trace.operations[fault.operations[0]].call;
  const Index deadline = first_call_from(trace, fault.time);
  if (deadline <= call) return std::nullopt;
  return Race{fault.operations[0], kNone, call, deadline, kNone, trace.calls[call].thread};
}

bool meets_other_threads_copy(const Trace& trace, const Race& race) {
  const Transfer& copy = trace.operations[race.earlier].transfer;
  // The device may go on with managed memory after the call has returned.
  return race.later == kNone && trace.calls[race.earlier_call].kind == CallKind::blocking_copy &&
         copy.from != MemoryKind::managed && copy.to != MemoryKind::managed;
}

bool is_hidden_race(const Trace& trace, const Fault& fault) {
  const std::optional<Race> race = race_of(trace, fault);
  if (!race) return false;
  const Nanoseconds ended = trace.operations[race->earlier].end;
  const Nanoseconds began = race->later == kNone ? fault.time : trace.operations[race->later].start;
  return ended != kNever && ended <= began;
}

const Fault& telling_round(const Trace& trace, const Fault& fault) {
  if (fault.sites.size() < 2 || !is_hidden_race(trace, fault)) return fault;
  const auto shows_it = [&](const Fault& other) {
    return &other > &fault && other.kind == fault.kind && other.sites.size() >= 2 &&
           std::minmax(other.sites[0], other.sites[1]) ==
               std::minmax(fault.sites[0], fault.sites[1]) &&
           !is_hidden_race(trace, other);
  };
  const auto later = std::ranges::find_if(trace.faults, shows_it);
  return later == trace.faults.end() ? fault : *later;
}

bool is_reversed_race(const Trace& trace, const Fault& fault) {
  const std::optional<Race> race = race_of(trace, fault);
  if (!race) return false;
  const Nanoseconds began = trace.operations[race->earlier].start;
  const Nanoseconds ended = race->later == kNone ? fault.time : trace.operations[race->later].end;
  return began != kNever && ended != kNever && ended <= began;
}

}  // namespace overlap::analysis
