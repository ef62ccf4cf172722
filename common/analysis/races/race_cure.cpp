#include "analysis/races/race_cure.hpp"

#include <fmt/format.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "analysis/describe.hpp"
#include "analysis/races/missed_wait.hpp"
#include "analysis/races/trial.hpp"

namespace overlap::analysis {
namespace {

using Flaw = MissedWait::Flaw;

/// The call that must change, or kNone if one must be added.
Index call_to_mend(const MissedWait& missed) {
  switch (missed.flaw) {
    case Flaw::record_replaced:
    case Flaw::record_before_work:
    case Flaw::record_elsewhere: return missed.record;
    case Flaw::never_awaited:
    case Flaw::other_waiter_only:
    case Flaw::one_way: return kNone;
    default: return missed.wait;
  }
}

/// Why the attempt failed, and its cure. An empty cure leaves the usual one.
std::pair<const char*, const char*> wording_of(Flaw flaw) {
  switch (flaw) {
    case Flaw::record_replaced:
      return {
          "An event is recorded after {earlier}, but {record} then records the same event in "
          "another stream. A wait takes only the latest record, so {wait} misses the first.",
          "Give each record an event of its own, and wait for each of them; or wait for the "
          "event before it is recorded again."};
    case Flaw::record_after_wait:
      return {
          "The program issues {wait} before {good_record}. A wait takes the event as it is at "
          "that call, so it misses that record.",
          "Issue them in this order: {earlier}, the record, the wait, and then {later}."};
    case Flaw::record_before_work:
      return {
          "There is {wait}, but {record} comes before {earlier}, and an event marks only the "
          "work that is issued before its record.",
          "Move the record to just after {earlier}."};
    case Flaw::record_elsewhere:
      return {
          "There is {wait}, but {record} is in another stream than {earlier}, and an event "
          "marks only the work of the stream that it is recorded in.",
          "Pass the stream of {earlier} to that record."};
    case Flaw::never_recorded:
      return {"There is {wait}, but its event has not been recorded.",
              "Record that event after {earlier}, in the same stream, and before the wait."};
    case Flaw::other_event:
      return {
          "There is {wait}, but it is for another event than that of {good_record}, which is "
          "the one that follows {earlier}.",
          "Wait for the event that is recorded after {earlier}."};
    case Flaw::other_stream_awaited:
      return {"The host makes {wait}, but for another stream than that of {earlier}.",
              "Pass the stream of {earlier} to that wait."};
    case Flaw::other_stream_waits:
      return {
          "An event is recorded after {earlier}, but {wait} holds another stream than that of "
          "{later}.",
          "Pass the stream of {later} to that wait: its first argument is the stream that "
          "waits."};
    case Flaw::other_waiter_only:
      return {
          "An event is recorded after {earlier}, but {wait} holds only a different stream, and "
          "not that of {later}.",
          "Keep that wait, which its own stream's work may need. Add a second wait for the same "
          "event, with cudaStreamWaitEvent, in the stream of {later} and before it."};
    case Flaw::passed_by_two_threads:
      return {
          "Two threads both passed {wait} before either had reached {good_record}, so neither "
          "waited for the other's work.",
          "Hold one lock, the same for every thread, from before the wait until after "
          "{good_record}. Or give each thread a buffer and an event of its own."};
    case Flaw::wait_after_use:
      return {"An event is recorded after {earlier}, but {wait} comes only after {later}.",
              "Move that wait to before {later}."};
    case Flaw::never_awaited:
      return {
          "An event is recorded after {earlier}, by {good_record}, but {later} does not wait "
          "for it.",
          "Before {later}, wait for that event with {event_wait}."};
    case Flaw::one_way:
      return {"The program orders these two streams, with {wait}, but only in the other direction.",
              ""};
  }
  return {"", ""};
}

/// The phrases that a race's sentences are made of.
class RaceWording {
 public:
  RaceWording(const Trace& trace, const Race& race, Location here, MissedWait missed)
      : trace_(trace), race_(race), here_(std::move(here)), missed_(missed) {}

  std::string fill(std::string_view pattern) const {
    const bool is_host = race_.later == kNone;
    return fmt::format(
        fmt::runtime(pattern), fmt::arg("earlier", work(race_.earlier)),
        fmt::arg("later", is_host ? "the host's access" : work(race_.later)),
        fmt::arg("wait", at("the wait", missed_.wait)),
        fmt::arg("record", at("the record", missed_.record)),
        fmt::arg("good_record", at("the record", missed_.good_record)),
        fmt::arg("event_wait", is_host ? "cudaEventSynchronize" : "cudaStreamWaitEvent"));
  }

 private:
  std::string at(const std::string& noun, Index call) const {
    const std::string place =
        call == kNone ? "" : place_text(location_of(trace_, trace_.calls[call]), here_);
    return place.empty() ? noun : fmt::format("{} ({})", noun, place);
  }

  std::string work(Index index) const {
    const Operation& operation = trace_.operations[index];
    if (race_.earlier_call == race_.deadline) return mention_of(trace_, operation);
    return at(operation.in_graph ? "the graph's launch" : mention_of(trace_, operation),
              operation.call);
  }

  const Trace& trace_;
  const Race& race_;
  const Location here_;
  const MissedWait missed_;
};

/// Whether both streams run the same line, as when each has a share of the work to itself.
bool are_peers(const Trace& trace, const Race& race) {
  if (race.later == kNone) return false;
  const Location line = location_of(trace, trace.calls[race.deadline].site);
  const Index stream = trace.operations[race.earlier].stream;
  std::set<Index> seen;
  for (Index index = Vicinity(trace, race).first; index < race.deadline; ++index) {
    const Call& call = trace.calls[index];
    if (call.stream != stream || call.kind != CallKind::enqueue) continue;
    if (seen.insert(call.site).second && location_of(trace, call.site) == line) return true;
  }
  return false;
}

bool allocates_or_frees(const Operation& operation) {
  return operation.kind == OperationKind::allocate || operation.kind == OperationKind::free;
}

int number_of_device(const Trace& trace, Index operation) {
  return trace.devices[trace.device_of(trace.operations[operation].stream)].number;
}

bool is_between_devices(const Trace& trace, const Race& race) {
  return race.later != kNone &&
         number_of_device(trace, race.earlier) != number_of_device(trace, race.later);
}

std::string cure_by_host_wait(const Trace& trace, const Race& race, const Contest& contest) {
  std::string cure =
      "An asynchronous call uses its memory when it runs, not when it is issued. Before the host's "
      "access, wait for {earlier} with cudaStreamSynchronize on its stream.";
  if (contest.blamed_writes && !contest.other_writes) {
    cure += " To keep the overlap, give each piece of work a buffer of its own instead.";
  }
  if (trace.devices.size() > 1) {
    cure += fmt::format(
        " That stream is on GPU {}, and cudaDeviceSynchronize waits only for the current GPU.",
        number_of_device(trace, race.earlier));
  }
  if (trace.names[trace.calls[race.earlier_call].name].find("Batch") != std::string::npos) {
    cure +=
        " A batch reads even pageable memory that late, unless its srcAccessOrder is "
        "cudaMemcpySrcAccessOrderDuringApiCall.";
  }
  return cure;
}

std::string cure_by_stream_wait(const Trace& trace, const Race& race) {
  const Operation &earlier = trace.operations[race.earlier], &later = trace.operations[race.later];
  const auto is_legacy = [&](const Operation& operation) {
    return trace.streams[operation.stream].kind == StreamKind::legacy;
  };
  std::string cure =
      "After {earlier}, call cudaEventRecord in its stream. Before {later}, make that one's stream "
      "wait for the event, with cudaStreamWaitEvent.";
  if (allocates_or_frees(earlier) || allocates_or_frees(later)) {
    cure += " cudaMallocAsync and cudaFreeAsync take effect in their own stream only.";
  } else if (is_between_devices(trace, race)) {
    cure += fmt::format(
        " Create the event while GPU {} is current. Nothing else orders two GPUs' streams, not "
        "even their default ones.",
        number_of_device(trace, race.earlier));
  } else if (is_legacy(earlier) || is_legacy(later)) {
    cure +=
        " One of them is in the default stream, which a non-blocking stream ignores; it may "
        "just lack its stream argument.";
  }
  if (trace.calls[earlier.call].thread != race.thread) {
    cure +=
        " Two threads issue them, so the second must not call the wait until the first has "
        "made the record.";
  }
  return cure;
}

/// The cure that comes before any wait, where one does.
const char* cure_without_wait(const Trace& trace, const Race& race, const Contest& contest) {
  if (could_wait_for_ever(trace, race)) {
    return "A wait could last for ever here, as {earlier} runs until it sees a flag. Give {later} "
           "memory of its own; or hand these bytes over with a flag, with a fence on each side.";
  }
  if (meets_other_threads_copy(trace, race)) {
    return "Give each thread a buffer of its own. Or hold one lock, the same for every thread, "
           "around both {later} and {earlier}.";
  }
  if (race.earlier_call == race.deadline) {
    return trace.operations[race.earlier].in_graph
               ? "The graph has no path from {earlier} to {later}. In a capture, record an event "
                 "after the first and make the second one's stream wait for it; otherwise add the "
                 "edge with cudaGraphAddDependencies. Or give each its own buffer."
               : "The copies of one batch run in any order. Put {later} in a later call.";
  }
  if (contest.blamed_writes && !is_between_devices(trace, race) && are_peers(trace, race)) {
    return "Several streams run {later} on the same bytes. Give each stream its own buffer, or "
           "slices that do not overlap; for scratch memory, cudaMallocAsync and cudaFreeAsync in "
           "each stream do that. A wait would be right too, but the streams would take turns.";
  }
  return nullptr;
}

}  // namespace

bool fit_cure(Finding& finding, const Trace& trace, const Race& race, const Contest& contest) {
  const char* without_wait = cure_without_wait(trace, race, contest);
  std::optional<MissedWait> missed;
  if (!could_wait_for_ever(trace, race) && race.earlier_call != race.deadline &&
      !meets_other_threads_copy(trace, race)) {
    missed = missed_wait_of(trace, race);
  }
  const Index to_mend = missed ? call_to_mend(*missed) : kNone;
  if (without_wait != nullptr && to_mend == kNone) missed.reset();

  if (to_mend != kNone) blame(finding, location_of(trace, trace.calls[to_mend]));
  const RaceWording say(trace, race,
                        finding.locations.empty() ? Location{} : finding.locations.front(),
                        missed.value_or(MissedWait{}));
  std::string cure = without_wait != nullptr ? without_wait
                     : race.later == kNone   ? cure_by_host_wait(trace, race, contest)
                                             : cure_by_stream_wait(trace, race);
  if (is_between_devices(trace, race)) {
    finding.message +=
        fmt::format(" The earlier is in a stream of GPU {}, and the later in one of GPU {}.",
                    number_of_device(trace, race.earlier), number_of_device(trace, race.later));
  }
  if (missed) {
    const auto [why, mending] = wording_of(missed->flaw);
    finding.message += " " + say.fill(why);
    if (*mending != '\0') cure = mending;
    for (const Index call : {missed->good_record, missed->record, missed->wait}) {
      if (call != kNone) add_location(finding, trace, trace.calls[call]);
    }
  }
  finding.fix = say.fill(cure);
  return to_mend != kNone;
}

}  // namespace overlap::analysis
