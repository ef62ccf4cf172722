#include "trace/validate.hpp"

#include <stdexcept>

namespace overlap {
namespace {

/// Threads and events have no table, yet readers size arrays by their numbers.
constexpr std::size_t kMostNumbered = std::size_t{1} << 24;
constexpr int kMostSms = 4096;

void require_index(Index index, std::size_t size, const char* what) {
  if (index >= size) throw std::runtime_error(std::string(what) + " is missing");
}

void allow_index(Index index, std::size_t size, const char* what) {
  if (index != kNone) require_index(index, size, what);
}

void validate_operation(const Trace& trace, const Operation& operation) {
  require_index(operation.call, trace.calls.size(), "an operation's call");
  require_index(operation.stream, trace.streams.size(), "an operation's stream");
  if (operation.kind == OperationKind::kernel) {
    require_index(operation.launch.kernel, trace.kernels.size(), "a launch's kernel");
  }
  for (const Index other : operation.conflicts) {
    require_index(other, trace.operations.size(), "a conflict's operation");
  }
}

}  // namespace

void validate(const Trace& trace) {
  require_index(trace.device.sm_count, kMostSms, "the device's SM count");
  for (const Site& site : trace.sites) {
    for (const CodeAddress& frame : site.stack) {
      allow_index(frame.binary, trace.names.size(), "a frame's binary");
    }
  }
  for (const Context& context : trace.contexts) {
    allow_index(context.parent, trace.contexts.size(), "a context's parent");
  }
  for (const Stream& stream : trace.streams) {
    allow_index(stream.context, trace.contexts.size(), "a stream's context");
  }
  for (const Call& call : trace.calls) {
    require_index(call.name, trace.names.size(), "a call's name");
    allow_index(call.site, trace.sites.size(), "a call's site");
    require_index(call.thread, kMostNumbered, "a call's thread");
    allow_index(call.stream, trace.streams.size(), "a call's stream");
    allow_index(call.event, kMostNumbered, "a call's event");
  }
  for (const Operation& operation : trace.operations) validate_operation(trace, operation);
  for (const HostAccess& access : trace.host_accesses) {
    require_index(access.operation, trace.operations.size(), "a host access's operation");
    require_index(access.thread, kMostNumbered, "a host access's thread");
    allow_index(access.site, trace.sites.size(), "a host access's site");
  }
  for (const Load& load : trace.loads) allow_index(load.call, trace.calls.size(), "a load's call");
  for (const Residency& residency : trace.residencies) {
    require_index(residency.operation, trace.operations.size(), "a residency's operation");
    require_index(residency.sm, trace.device.sm_count, "a residency's SM");
  }
  for (const FailedCall& failure : trace.failed_calls) {
    require_index(failure.call, trace.calls.size(), "a failure's call");
  }
  for (const Fault& fault : trace.faults) {
    for (const Index site : fault.sites) allow_index(site, trace.sites.size(), "a fault's site");
    for (const Index operation : fault.operations) {
      allow_index(operation, trace.operations.size(), "a fault's operation");
    }
  }
}

}  // namespace overlap
