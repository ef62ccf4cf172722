#include "judge/leaks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/locations.hpp"
#include "judge/judge.hpp"

namespace overlap::judge {
namespace {

int calls(const Call& call, const Trace& trace, std::string_view word) {
  return trace.names.at(call.name).find(word) != std::string::npos ? 1 : 0;
}

int graphs_by(const Call& call, const Trace& trace) {
  // A capture into a graph that exists makes no new one when it ends.
  return made_by(call, trace, "Graph") + calls(call, trace, "GraphClone") +
         calls(call, trace, "EndCapture") - calls(call, trace, "BeginCaptureToGraph");
}

int executable_graphs_by(const Call& call, const Trace& trace) {
  return calls(call, trace, "GraphInstantiate") - calls(call, trace, "GraphExecDestroy");
}

/// A kind of thing that has to be given back.
struct Resource {
  const char* noun;
  std::function<int(const Call&, const Trace&)> made_by;
};

Resource handle(const char* noun, const char* what) {
  return {noun,
          [what](const Call& call, const Trace& trace) { return made_by(call, trace, what); }};
}

Resource memory() { return {"allocation", allocations_by}; }

std::array<Resource, 7> all_resources() {
  return {memory(),
          handle("memory pool", "MemPool"),
          handle("stream", "Stream"),
          handle("event", "Event"),
          handle("green context", "GreenCtx"),
          {"cudaGraph_t handle", graphs_by},
          {"cudaGraphExec_t handle", executable_graphs_by}};
}

int kept_by(const Sample& sample, const Resource& resource) {
  int kept = 0;
  for (const Call* call : sample.calls) kept += resource.made_by(*call, *sample.trace);
  return kept;
}

/// Registered, pinned and other memory are each given back by calls of their own.
enum class Family : std::uint8_t { registered, pinned, other };

Family family_of(const Call& call, const Trace& trace) {
  if (calls(call, trace, "HostRegister") + calls(call, trace, "HostUnregister") > 0)
    return Family::registered;
  return calls(call, trace, "Host") > 0 ? Family::pinned : Family::other;
}

/// Where each thing was made that may be among those kept. A trace does not say which one a call
/// gave back. But a file that gives back as many of a family as it makes, as a harness does, is not
/// to blame.
std::vector<Location> suspects(const Sample& sample, const Resource& resource) {
  struct Account {
    int kept = 0;
    std::vector<Location> makers;
  };
  std::map<std::pair<std::string, Family>, Account> accounts;
  for (const Call* call : sample.calls) {
    const int made = resource.made_by(*call, *sample.trace);
    if (made == 0) continue;
    const Location place = location_of(*sample.trace, call->site);
    Account& account = accounts[{place.file, family_of(*call, *sample.trace)}];
    account.kept += made;
    if (made > 0) account.makers.push_back(place);
  }
  std::vector<Location> makers;
  for (const auto& [key, account] : accounts) {
    if (account.kept > 0) makers.insert(makers.end(), account.makers.begin(), account.makers.end());
  }
  return makers;
}

/// Such as " (made at mine.cu:12, line 30)". Empty if no line is known.
std::string lines_text(const std::vector<Location>& makers) {
  std::vector<Location> named;
  std::vector<std::string> texts;
  for (const Location& place : makers) {
    if (place.file.empty() || std::ranges::count(named, place) > 0) continue;
    texts.push_back(place_text(place, named.empty() ? Location{} : named.back()));
    named.push_back(place);
  }
  return texts.empty() ? "" : fmt::format(" (made at {})", fmt::join(texts, ", "));
}

void expect_released(std::string_view range_name, std::span<const Resource> resources) {
  for (const Sample& range : samples(range_name)) {
    std::vector<std::string> leaks;
    for (const Resource& resource : resources) {
      const int kept = kept_by(range, resource);
      if (kept <= 0) continue;
      const std::vector<Location> makers = suspects(range, resource);
      const std::string share =
          std::ssize(makers) > kept ? fmt::format(" of {}", makers.size()) : "";
      leaks.push_back(fmt::format("{}{} {}{}{}", kept, share, resource.noun,
                                  makers.size() > 1 ? "s" : "", lines_text(makers)));
    }
    if (!leaks.empty()) fail(fmt::format("a leak. Never given back: {}", fmt::join(leaks, "; ")));
  }
}

}  // namespace

int made_by(const Call& call, const Trace& trace, const std::string& what) {
  return calls(call, trace, what + "Create") - calls(call, trace, what + "Destroy");
}

int allocations_by(const Call& call, const Trace& trace) {
  if (call.kind == CallKind::allocate) return 1;
  if (call.kind == CallKind::free) return -1;
  if (call.kind != CallKind::enqueue) return 0;
  // CUPTI records no operation for the stream-ordered calls, so they are listed.
  const std::string& name = trace.names.at(call.name);
  for (const char* allocates : {"cudaMallocAsync", "cudaMallocFromPoolAsync", "cuMemAllocAsync",
                                "cuMemAllocFromPoolAsync"}) {
    if (name == allocates) return 1;
  }
  return name == "cudaFreeAsync" || name == "cuMemFreeAsync" ? -1 : 0;
}

int allocations_kept(const Sample& sample) { return kept_by(sample, memory()); }

bool keeps_anything(const Sample& sample) {
  return std::ranges::any_of(
      all_resources(), [&](const Resource& resource) { return kept_by(sample, resource) > 0; });
}

void expect_memory_released(std::string_view range_name) {
  expect_released(range_name, std::array{memory()});
}

void expect_all_released(std::string_view range_name) {
  expect_released(range_name, all_resources());
}

}  // namespace overlap::judge
