#include "analysis/describe.hpp"

#include <algorithm>

#include "analysis/quantities.hpp"

namespace overlap {
namespace {

const char* copy_noun(const Transfer& transfer) {
  const bool from_device = transfer.from == MemoryKind::device;
  if (from_device == (transfer.to == MemoryKind::device)) {
    return from_device ? "device copy" : "copy";
  }
  return from_device ? "download" : "upload";
}

}  // namespace

std::string short_name(const Kernel& kernel) {
  std::string name;
  int depth = 0;
  for (const char letter : kernel.name) {
    if (letter == '<' || letter == '(') ++depth;
    if (depth == 0 && (letter == ':' || letter == ' ')) {
      name.clear();
    } else if (depth == 0) {
      name += letter;
    }
    if (letter == '>' || letter == ')') --depth;
  }
  return name.empty() ? kernel.name : name;
}

std::string describe(const Trace& trace, const Operation& operation) {
  const Transfer& transfer = operation.transfer;
  switch (operation.kind) {
    case OperationKind::kernel: return short_name(trace.kernels[operation.launch.kernel]);
    case OperationKind::copy: return copy_noun(transfer) + (" of " + bytes_text(transfer.bytes));
    case OperationKind::set: return "memset of " + bytes_text(transfer.bytes);
    case OperationKind::host_function: return "host function";
    case OperationKind::allocate: return "pool allocation";
    case OperationKind::free: return "pool free";
  }
  return {};
}

Location location_of(const Trace& trace, Index site) {
  if (site == kNone) return {};
  const Site& place = trace.sites[site];
  return {place.file, place.line, place.function};
}

void add_location(Finding& finding, const Trace& trace, Index site) {
  const Location added = location_of(trace, site);
  const auto is_same = [&](const Location& known) {
    return added.file.empty() ? known == added
                              : known.file == added.file && known.line == added.line;
  };
  if (added == Location{}) return;
  if (std::none_of(finding.locations.begin(), finding.locations.end(), is_same)) {
    finding.locations.push_back(added);
  }
}

}  // namespace overlap
