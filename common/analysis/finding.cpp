#include "analysis/finding.hpp"

#include <algorithm>
#include <array>

namespace overlap {
namespace {

constexpr std::array<std::string_view, kCauseCount> kCauseNames = {
    "stream-race",  "host-race",      "managed-access", "unrecorded-event",  "out-of-bounds",
    "deadlock",     "default-stream", "host-sync",      "pageable-copy",     "blocking-free",
    "lazy-loading", "carveout",       "queue-limit",    "separate-contexts", "no-room",
    "copy-engine",  "same-stream",    "launch-bound"};

constexpr std::array<std::string_view, 3> kSeverityNames = {"error", "warning", "note"};

}  // namespace

std::string_view name_of(Cause cause) { return kCauseNames.at(static_cast<std::size_t>(cause)); }

std::string_view name_of(Severity severity) {
  return kSeverityNames.at(static_cast<std::size_t>(severity));
}

std::optional<Cause> cause_named(std::string_view name) {
  const auto found = std::find(kCauseNames.begin(), kCauseNames.end(), name);
  if (found == kCauseNames.end()) return std::nullopt;
  return static_cast<Cause>(found - kCauseNames.begin());
}

Severity severity_of(Cause cause) {
  if (cause < Cause::default_stream) return Severity::error;
  return cause < Cause::no_room ? Severity::warning : Severity::note;
}

}  // namespace overlap
