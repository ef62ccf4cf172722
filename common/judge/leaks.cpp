#include "judge/leaks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <vector>

#include "judge/jobs.hpp"
#include "judge/judge.hpp"

namespace overlap::judge {

std::vector<std::string> things_kept(const Sample& sample) {
  const Trace& trace = *sample.trace;
  const auto calls = [&](std::string_view word) {
    return std::ranges::count_if(sample.calls, [&](const Call* call) {
      return trace.names.at(call->name).find(word) != std::string::npos;
    });
  };
  const auto handles = [&](const std::string& what) {
    std::ptrdiff_t kept = 0;
    for (const Call* call : sample.calls) kept += made_by(*call, trace, what);
    return kept;
  };
  std::ptrdiff_t allocations = 0;
  for (const Call* call : sample.calls) allocations += allocations_by(*call, trace);

  const std::pair<const char*, std::ptrdiff_t> counts[] = {
      {"allocations", allocations},
      {"memory pools", handles("MemPool")},
      {"streams", handles("Stream")},
      {"events", handles("Event")},
      {"green contexts", handles("GreenCtx")},
      {"cudaGraph_t",
       handles("Graph") + calls("GraphClone") + calls("EndCapture") - calls("BeginCaptureToGraph")},
      {"cudaGraphExec_t", calls("GraphInstantiate") - calls("GraphExecDestroy")}};
  std::vector<std::string> kept;
  for (const auto& [what, count] : counts) {
    if (count > 0) kept.push_back(fmt::format("{} {}", what, count));
  }
  return kept;
}

void expect_all_released(std::string_view range_name) {
  for (const Sample& range : samples(range_name)) {
    const std::vector<std::string> kept = things_kept(range);
    if (!kept.empty()) fail(fmt::format("a leak. Never given back: {}", fmt::join(kept, ", ")));
  }
}

}  // namespace overlap::judge
