#include "analysis/races/race_findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "analysis/describe.hpp"
#include "analysis/model/run.hpp"
#include "analysis/races/missed_wait.hpp"
#include "analysis/races/race_cure.hpp"

namespace overlap::analysis {
namespace {

/// Fitting a cure replays thousands of calls. Later races keep their cause's general one.
constexpr std::size_t kMostMistakes = 24;
constexpr std::size_t kMostRelatedLines = 8;

/// The races that one mistake makes.
struct Mistake {
  std::size_t position = 0;  ///< Of its finding.
  const Fault* fault = nullptr;
  Race race;  ///< Narrowed, so that a wait for it is also one for those that it has taken in.
  Index unlocked_event = kNone;  ///< Set if two threads passed a wait for it together.
  std::vector<Location> related;
  bool needs_more_waits = false;
  Index stray = kNone;  ///< An operation that races with another stream's work on both sides of it.
  bool blames_wait_or_record = false;
};

bool lies_in(ByteRange range, ByteRange buffer) {
  return range.address - buffer.address < buffer.bytes;
}

bool points_into(const Operation& kernel, ByteRange buffer) {
  return std::ranges::any_of(kernel.ranges,
                             [&](ByteRange pointer) { return lies_in(pointer, buffer); });
}

Location line_of(const Trace& trace, Index operation) {
  if (operation == kNone) return {};
  return location_of(trace, trace.calls[trace.operations[operation].call].site);
}

/// Narrows the race to what a single wait for both must order, if one wait can.
bool share_one_wait(const Trace& trace, Race& race, const Race& other) {
  if (trace.operations[race.earlier].stream != trace.operations[other.earlier].stream ||
      race.waiter != other.waiter ||
      std::max(race.earlier_call, other.earlier_call) >= std::min(race.deadline, other.deadline)) {
    return false;
  }
  if (other.earlier_call > race.earlier_call) {
    race.earlier = other.earlier;
    race.earlier_call = other.earlier_call;
  }
  if (other.deadline < race.deadline) {
    race.later = other.later;
    race.deadline = other.deadline;
  }
  return true;
}

/// The last operation before `later` that was issued at the same site as `like`, or kNone.
Index last_run_of(const Trace& trace, Index like, Index later) {
  const auto site_of = [&](Index index) { return trace.calls[trace.operations[index].call].site; };
  for (Index index = later; index-- > like;) {
    if (site_of(index) == site_of(like)) return index;
  }
  return kNone;
}

/// Whether the wait that cures `race`, when its loop comes round again, orders `other` too.
bool shares_later_round(const Trace& trace, const Race& race, const Race& other) {
  if (race.later == kNone || other.later == kNone || race.earlier_call == race.deadline ||
      trace.calls[race.deadline].site == kNone ||
      trace.calls[race.deadline].site != trace.calls[other.deadline].site ||
      last_run_of(trace, race.earlier, race.later) != race.earlier) {
    return false;
  }
  const Index awaited = last_run_of(trace, race.earlier, other.later);
  return awaited != kNone && awaited >= other.earlier &&
         trace.operations[awaited].call < other.deadline &&
         trace.operations[awaited].stream == trace.operations[other.earlier].stream;
}

/// One line plays the same part in both, on the same buffer.
bool is_same_misuse(const Trace& trace, const Mistake& mistake, const Fault& fault,
                    const Race& race) {
  const ByteRange buffer = mistake.fault->contest.buffer;
  if (fault.kind != mistake.fault->kind || buffer.bytes == 0 ||
      buffer.address != fault.contest.buffer.address) {
    return false;
  }
  return line_of(trace, race.earlier) == line_of(trace, mistake.race.earlier) ||
         (race.later != kNone && line_of(trace, race.later) == line_of(trace, mistake.race.later));
}

/// A kernel that read the wrong pointer in the first race goes on to touch the wrong memory.
bool comes_of_wrong_pointer(const Trace& trace, const Fault& first, const Fault& second) {
  if (first.kind != FaultKind::stream_race || is_hidden_race(trace, telling_round(trace, first)) ||
      (first.contest.blamed_writes && first.contest.other_writes)) {
    return false;
  }
  const Location reader = line_of(trace, first.operations[first.contest.blamed_writes ? 1 : 0]);
  return std::ranges::any_of(second.operations, [&](Index index) {
    const Operation& kernel = trace.operations[index];
    return kernel.kind == OperationKind::kernel && line_of(trace, index) == reader &&
           points_into(kernel, first.contest.buffer) && !points_into(kernel, second.contest.buffer);
  });
}

/// Whether both come of threads' turns at one event, which one lock would keep apart.
bool lacks_same_lock(const Trace& trace, const Mistake& mistake, const Race& race) {
  return mistake.unlocked_event != kNone && event_of_turns(trace, race) == mistake.unlocked_event;
}

/// Whether the race's later side relies on that stream's order alone: it is in the stream and has
/// no wait, or it is the host and has waited for the stream.
bool relies_on_stream(const Trace& trace, const Race& race, Index stream) {
  if (race.later != kNone) return race.waiter == stream && !missed_wait_of(trace, race);
  const auto waits_for_it = [&](const Call& call) {
    return call.kind == CallKind::sync_stream && call.stream == stream;
  };
  return std::any_of(trace.calls.begin() + race.earlier_call, trace.calls.begin() + race.deadline,
                     waits_for_it);
}

/// The operation that follows one stream's work in the first race and precedes it in the second,
/// with no attempt to order either. Most likely it was meant for that stream.
Index stray_between(const Trace& trace, const Race& first, const Race& second) {
  if (first.later == kNone) return kNone;
  // The host may read a loop's results after it, and so meet any round of the operation first.
  const bool is_another_round = second.later == kNone &&
                                trace.operations[second.earlier].stream == first.waiter &&
                                line_of(trace, second.earlier) == line_of(trace, first.later);
  if ((first.later != second.earlier && !is_another_round) ||
      first.earlier_call == first.deadline || second.earlier_call == second.deadline ||
      !relies_on_stream(trace, second, trace.operations[first.earlier].stream) ||
      missed_wait_of(trace, first)) {
    return kNone;
  }
  return first.later;
}

bool take_in_stray(const Trace& trace, Mistake& mistake, const Race& race) {
  Index stray = stray_between(trace, mistake.race, race);
  if (stray == kNone) stray = stray_between(trace, race, mistake.race);
  if (stray != kNone) mistake.stray = stray;
  return stray != kNone;
}

bool take_in(const Trace& trace, Mistake& mistake, const Fault& fault, const Race& race) {
  if (lacks_same_lock(trace, mistake, race) || share_one_wait(trace, mistake.race, race) ||
      shares_later_round(trace, mistake.race, race) ||
      comes_of_wrong_pointer(trace, *mistake.fault, fault)) {
    return true;
  }
  const bool is_same = is_same_misuse(trace, mistake, fault, race);
  mistake.needs_more_waits = mistake.needs_more_waits || is_same;
  return is_same || take_in_stray(trace, mistake, race);
}

void absorb(Finding& kept, Mistake& mistake, const Finding& folded) {
  for (std::size_t i = 0; i < std::min<std::size_t>(2, folded.locations.size()); ++i) {
    const Location& place = folded.locations[i];
    if (std::ranges::count(kept.locations, place) > 0) continue;
    if (mistake.related.size() == kMostRelatedLines) break;
    mistake.related.push_back(place);
    add_location(kept, place);
  }
  kept.operations.insert(kept.operations.end(), folded.operations.begin(), folded.operations.end());
}

/// Tells two runs of one line apart, by counting its runs since the host last waited.
std::string rounds_text(const Trace& trace, const Race& race) {
  if (race.later == kNone || race.earlier_call == race.deadline) return {};
  const Index site = trace.calls[race.deadline].site;
  if (site == kNone || trace.calls[race.earlier_call].site != site) return {};
  Index since = race.earlier_call;
  while (since > 0 && !trace.calls[since - 1].is_host_wait()) --since;
  const auto round_of = [&](Index call) {
    return std::count_if(&trace.calls[since], &trace.calls[call],
                         [&](const Call& each) { return each.site == site; });
  };
  return fmt::format(" They are runs {} and {} of one line, counting from 0.",
                     round_of(race.deadline), round_of(race.earlier_call));
}

/// A kernel's reads are compared when it ends, and only with the last write of each byte. So an
/// upload that the later side has since updated may race as well, and the wait must precede it.
void include_overwritten_copy(Finding& finding, const Trace& trace, Mistake& mistake) {
  Race& race = mistake.race;
  const Contest& contest = mistake.fault->contest;
  if (race.later == kNone || !contest.blamed_writes || contest.other_writes) return;
  for (const Index input : trace.operations[race.later].conflicts) {
    const Operation& copy = trace.operations[input];
    if (copy.kind == OperationKind::kernel || copy.ranges.empty() || copy.stream != race.waiter ||
        copy.call <= race.earlier_call || !lies_in(copy.ranges.back(), contest.buffer)) {
      continue;
    }
    race.later = input;
    race.deadline = copy.call;
    blame(finding, location_of(trace, trace.calls[copy.call]));
    finding.message +=
        fmt::format(" Before it, {} writes that buffer too.", mention_of(trace, copy));
    return;
  }
}

void blame_stray(Finding& finding, const Trace& trace, Index stray) {
  blame(finding, line_of(trace, stray));
  finding.fix = fmt::format(
      "What comes before and after {} keeps to one stream, and it is in another. Issue it in that "
      "same stream. If it is meant to run beside other work, order it with an event on each side.",
      mention_of(trace, trace.operations[stray]));
}

/// The message so far is of the first race, and the cure will be for the last of its stream.
std::string later_work_text(const Trace& trace, const Race& first, const Race& narrowed,
                            const Location& here) {
  const Location own = line_of(trace, first.earlier), last = line_of(trace, narrowed.earlier);
  if (own == last || own.file.empty() || last.file.empty()) return {};
  return fmt::format(
      " That is the work at {}. The work at {} races too, later in the same stream, so one wait "
      "for that covers both.",
      place_text(own, here), place_text(last, here));
}

/// The copy of pageable memory that kept the later side back until the earlier had ended, or kNone.
Index stall_that_hides(const Trace& trace, const Race& race) {
  const Nanoseconds ended = trace.operations[race.earlier].end;
  for (Index index = race.earlier; index < trace.operations.size(); ++index) {
    const Operation& copy = trace.operations[index];
    if (copy.call >= race.deadline) break;
    const Call& call = trace.calls[copy.call];
    if (is_pageable_copy(copy) && call.kind == CallKind::enqueue && call.thread == race.thread &&
        call.start < ended && ended <= call.end) {
      return index;
    }
  }
  return kNone;
}

std::string hidden_race_text(const Trace& trace, const Race& race, const Location& here) {
  const Index stall = stall_that_hides(trace, race);
  if (stall == kNone) {
    return " This time the two happened not to overlap, so the results may look right.";
  }
  const std::string place = place_text(line_of(trace, stall), here);
  return fmt::format(
      " The results may look right, as a copy of pageable memory{} held the host until that work "
      "had ended. Such a stall orders nothing: CUDA does not promise it, and it ends once the "
      "memory is pinned.",
      place.empty() ? "" : " (" + place + ")");
}

/// Without this, a race with a call that blocks looks impossible.
std::string threads_text(const Trace& trace, const Race& race) {
  if (meets_other_threads_copy(trace, race)) {
    return " That copy is another host thread's, and a blocking copy holds only the thread that "
           "calls it.";
  }
  return race.thread == trace.calls[race.earlier_call].thread
             ? ""
             : " Two different host threads issued them.";
}

void explain(Finding& finding, const Trace& trace, Mistake& mistake) {
  const Fault& fault = *mistake.fault;
  const auto here = [&] { return finding.locations.empty() ? Location{} : finding.locations[0]; };
  if (const std::optional<Race> first = race_of(trace, fault)) {
    finding.message +=
        rounds_text(trace, *first) + later_work_text(trace, *first, mistake.race, here());
  }
  finding.message += threads_text(trace, mistake.race);
  include_overwritten_copy(finding, trace, mistake);
  mistake.blames_wait_or_record = fit_cure(finding, trace, mistake.race, fault.contest);
  if (mistake.stray != kNone) blame_stray(finding, trace, mistake.stray);
  const Fault& telling = telling_round(trace, fault);
  if (is_hidden_race(trace, telling)) {
    finding.message += hidden_race_text(trace, *race_of(trace, telling), here());
  } else if (is_reversed_race(trace, telling)) {
    finding.message +=
        fault.kind == FaultKind::host_race
            ? " In this run the host got there first, before that work had begun."
            : " In this run the one issued later ran first: it ended before the other began.";
  }
  if (!mistake.related.empty()) {
    std::vector<std::string> places;
    places.reserve(mistake.related.size());
    for (const Location& place : mistake.related) {
      places.push_back(place_text(place, finding.locations.front()));
    }
    finding.message +=
        fmt::format(" The same mistake makes more races, at {}.", fmt::join(places, ", "));
    if (mistake.needs_more_waits) finding.fix += " Do the same for the other lines named.";
  }
  // Its line names the buffer, in the author's own words.
  const Location allocation = location_of(trace, fault.contest.allocated_at);
  if (!source_line(trace, allocation).empty()) add_location(finding, allocation);
}

/// A wrong wait or record may let several pairs of lines race, and mending it cures them all.
void fold_by_line_to_mend(std::vector<Finding>& findings, const std::vector<Mistake>& mistakes) {
  std::vector<std::size_t> firsts, repeats;
  for (const Mistake& mistake : mistakes) {
    const Finding& finding = findings[mistake.position];
    if (!mistake.blames_wait_or_record || finding.severity != Severity::error ||
        finding.locations.empty() || finding.locations[0].file.empty()) {
      continue;
    }
    const auto first = std::ranges::find(firsts, finding.locations[0], [&](std::size_t position) {
      return findings[position].locations[0];
    });
    if (first == firsts.end()) {
      firsts.push_back(mistake.position);
      continue;
    }
    // Findings that follow from the race are known by its operations.
    std::vector<Index>& operations = findings[*first].operations;
    operations.insert(operations.end(), finding.operations.begin(), finding.operations.end());
    repeats.push_back(mistake.position);
  }
  for (auto position = repeats.rbegin(); position != repeats.rend(); ++position) {
    findings.erase(findings.begin() + static_cast<std::ptrdiff_t>(*position));
  }
}

}  // namespace

std::vector<Finding> with_races_explained(const Trace& trace,
                                          std::vector<SourcedFinding> findings) {
  std::vector<Finding> kept;
  std::vector<Mistake> mistakes;
  for (SourcedFinding& next : findings) {
    const Fault* fault = next.fault;
    // A cure of the producer's own is for a flag or a free, which is no matter of waiting.
    const bool lacks_wait = fault != nullptr && fault->fix.empty();
    if (const auto race = lacks_wait ? race_of(trace, *fault) : std::nullopt) {
      auto mistake = mistakes.begin();
      while (mistake != mistakes.end() && !take_in(trace, *mistake, *fault, *race)) ++mistake;
      if (mistake != mistakes.end()) {
        absorb(kept[mistake->position], *mistake, next.finding);
        continue;
      }
      if (mistakes.size() < kMostMistakes) {
        const Index event = turns_overlap(trace, *race) ? event_of_turns(trace, *race) : kNone;
        mistakes.push_back({kept.size(), fault, *race, event});
      }
    }
    kept.push_back(std::move(next.finding));
  }
  for (Mistake& mistake : mistakes) explain(kept[mistake.position], trace, mistake);
  fold_by_line_to_mend(kept, mistakes);
  return kept;
}

}  // namespace overlap::analysis
