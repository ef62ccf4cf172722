#pragma once

/// @file
/// Verdicts on when and how the host waits.

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/diagnosis/source_text.hpp"
#include "analysis/locations.hpp"
#include "analysis/model/run.hpp"
#include "judge/judge.hpp"
#include "trace/host_waits.hpp"

namespace overlap::judge {

/// In no `learner` sample did the host wait, poll or free memory, which also waits, before it had
/// issued the last operation. A failure reads "the host waited 2 times <when>", and names a line.
inline void expect_host_never_waits(std::string_view when) {
  for (const Sample& sample : samples("learner")) {
    if (sample.operations.empty()) continue;
    const Trace& trace = *sample.trace;
    const HostWaits explicit_waits(trace);
    std::vector<const Call*> waits = sample.calls;
    std::erase_if(waits, [&](const Call* call) {
      const bool holds = explicit_waits.include(*call) || call->kind == CallKind::query_stream ||
                         call->kind == CallKind::query_event || call->kind == CallKind::free;
      return !holds || call >= &trace.calls[sample.operations.back()->call];
    });
    if (waits.empty()) continue;
    const std::string place = place_text(location_of(trace, *waits.front()), {});
    fail(fmt::format("the host waited {} {}. The first wait is {}{}",
                     waits.size() == 1 ? "once" : fmt::format("{} times", waits.size()), when,
                     analysis::call_text(trace, *waits.front()),
                     place.empty() ? "" : ": " + place));
  }
}

/// The work that was issued before that time, and that the host had not waited for by then.
inline Operations not_waited_for(const Sample& sample, Nanoseconds time) {
  const analysis::Run run(*sample.trace, {sample.phase->start, time});
  Operations left;
  for (Node node = 0; node < run.nodes.size(); ++node) {
    if (run.nodes[node].work_kind == analysis::WorkKind::none) continue;
    if (!run.ordering.known_finished_by_any_thread(node)) left.push_back(&run.operation_of(node));
  }
  return left;
}

/// The same when the exercise returned, before the wait with which the harness ends each sample.
inline Operations not_waited_for_on_return(const Sample& sample) {
  const auto last_wait = std::find_if(sample.calls.rbegin(), sample.calls.rend(), [](auto* call) {
    return call->kind == CallKind::sync_device;
  });
  return last_wait == sample.calls.rend() ? Operations()
                                          : not_waited_for(sample, (*last_wait)->start);
}

/// In each `learner` sample, a CUDA call or a host function told the host that its downloads had
/// ended. To watch one word change is no race, but never ends if the result is what it held before.
inline void expect_downloads_waited_for() {
  for (const Sample& sample : samples("learner")) {
    if (std::ranges::count(sample.operations, OperationKind::host_function, &Operation::kind) > 0)
      continue;
    const Operations left = not_waited_for_on_return(sample), downloads = sample.downloads();
    const auto download = std::ranges::find_first_of(left, downloads);
    if (download == left.end()) continue;
    fail(fmt::format(
        "nothing waits for the download of line {}. To watch its memory change is no wait: that "
        "never ends if the result is the value that was there before",
        location_of(*sample.trace, sample.trace->calls[(*download)->call]).line));
  }
}

}  // namespace overlap::judge
