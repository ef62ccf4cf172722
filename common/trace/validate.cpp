#include "trace/validate.hpp"

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <stdexcept>

namespace overlap {
namespace {

/// Threads and events have no table, yet readers size arrays by their numbers.
constexpr std::size_t kMostEvents = std::size_t{1} << 24;
constexpr std::size_t kMostUnrecordedThreads = std::size_t{1} << 20;
// Far beyond any GPU, and small enough that readers can multiply them.
constexpr int kMostUnits = 4096;
constexpr int kMostThreads = 1 << 14;
constexpr int kMostSmBytes = 1 << 22;
/// The calendar, which CUPTI's clock follows, reaches this in 2116.
constexpr Nanoseconds kLatestTime = Nanoseconds{1} << 62;
constexpr Nanoseconds kYear = Nanoseconds{366} * 24 * 3600 * 1'000'000'000;

void require_index(Index index, std::size_t size, const char* what) {
  if (index >= size) throw std::runtime_error(std::string(what) + " is missing");
}

void allow_index(Index index, std::size_t size, const char* what) {
  if (index != kNone) require_index(index, size, what);
}

void require_within(std::initializer_list<std::int64_t> values, std::int64_t least,
                    std::int64_t most, const char* what) {
  for (const std::int64_t value : values) {
    if (value < least || value > most)
      throw std::runtime_error(std::string(what) + " is out of range");
  }
}

void require_times(std::initializer_list<Nanoseconds> times) {
  require_within(times, kNever, kLatestTime, "a time");
}

void validate_device(const Device& device) {
  constexpr const char* kWhat = "a figure of the device";
  require_within({device.compute_major, device.compute_minor, device.sm_count, device.blocks_per_sm,
                  device.copy_engines, device.hardware_queues, device.number},
                 0, kMostUnits, kWhat);
  require_within({device.resident_grids}, 1, kMostUnits, kWhat);
  require_within({device.threads_per_sm}, 0, kMostThreads, kWhat);
  require_within({device.registers_per_sm, device.shared_bytes_per_sm,
                  device.shared_bytes_per_block, device.reserved_shared_bytes_per_block},
                 0, kMostSmBytes, kWhat);
}

void validate_launch(const Trace& trace, const Launch& launch) {
  require_index(launch.kernel, trace.kernels.size(), "a launch's kernel");
  const Kernel& kernel = trace.kernels[launch.kernel];
  require_within({kernel.registers_per_thread}, 0, kMostUnits, "a kernel's register count");
  require_within({launch.threads_per_block}, 0, kMostThreads, "a block's size");
  require_within({kernel.static_shared_bytes, launch.dynamic_shared_bytes, launch.carveout_bytes},
                 0, kMostSmBytes, "a launch's shared memory");
  require_within({launch.cluster_blocks, launch.clusters_at_once}, 0, kMostUnits,
                 "a launch's clusters");
  require_within({launch.issue_demand, launch.memory_demand}, 0, kYear, "a launch's demand");
  require_within({launch.starved, launch.fruitless_wait}, 0, kYear, "a launch's lost time");
}

void validate_operation(const Trace& trace, const Operation& operation) {
  require_index(operation.call, trace.calls.size(), "an operation's call");
  require_index(operation.stream, trace.streams.size(), "an operation's stream");
  require_times({operation.start, operation.end, operation.blocks_end});
  if (operation.kind == OperationKind::kernel) validate_launch(trace, operation.launch);
  for (const Index other : operation.conflicts) {
    require_index(other, trace.operations.size(), "a conflict's operation");
  }
  for (const Index other : operation.overwritten) {
    require_index(other, trace.operations.size(), "an overwritten operation");
  }
  const Index graph = trace.calls[operation.call].graph;
  allow_index(operation.graph_node, graph == kNone ? 0 : trace.graphs[graph].nodes.size(),
              "an operation's graph node");
}

void validate_children(const Trace& trace) {
  for (std::size_t index = 0; index < trace.children.size(); ++index) {
    const Child& child = trace.children[index];
    require_index(child.operation, trace.operations.size(), "a child's operation");
    allow_index(child.parent, index, "a child's parent");
    allow_index(child.site, trace.sites.size(), "a child's site");
    require_times({child.issued, child.start, child.end});
    validate_launch(trace, child.launch);
  }
}

/// Every edge leads forward, so no reader meets a cycle.
void validate_graph(const Trace& trace, const GraphTopology& graph) {
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    allow_index(graph.nodes[node].site, trace.sites.size(), "a graph node's site");
    for (const Index earlier : graph.nodes[node].dependencies) {
      require_index(earlier, node, "a graph node's dependency");
    }
  }
}

int sm_count_under(const Trace& trace, const Operation& operation) {
  return trace.devices[trace.device_of(operation.stream)].sm_count;
}

/// Readers add and scale durations.
void validate_span(const Trace& trace) {
  Nanoseconds first = kLatestTime;
  Nanoseconds last = 0;
  const auto take_in = [&](const auto& records) {
    for (const auto& record : records) {
      for (const Nanoseconds time : {record.start, record.end}) {
        if (time != kNever) first = std::min(first, time);
        last = std::max(last, time);
      }
    }
  };
  take_in(trace.calls);
  take_in(trace.operations);
  take_in(trace.children);
  take_in(trace.residencies);
  take_in(trace.page_faults);
  if (last - first > kYear) throw std::runtime_error("its run lasts more than a year");
}

}  // namespace

void validate(const Trace& trace) {
  const std::size_t most_threads =
      trace.calls.size() + trace.operations.size() + kMostUnrecordedThreads;
  for (const Device& device : trace.devices) validate_device(device);
  for (const Site& site : trace.sites) {
    for (const CodeAddress& frame : site.stack) {
      allow_index(frame.binary, trace.names.size(), "a frame's binary");
    }
    for (const Frame& caller : site.callers) {
      require_within({caller.line}, 0, INT_MAX, "a caller's line");
    }
    for (const Frame& callee : site.callees) {
      require_within({callee.line}, 0, INT_MAX, "a callee's line");
    }
    require_within({site.wrappers}, 0, static_cast<int>(site.callers.size()), "a site's wrappers");
  }
  for (const Context& context : trace.contexts) {
    allow_index(context.parent, trace.contexts.size(), "a context's parent");
    require_index(context.device, trace.devices.size(), "a context's device");
    require_within({context.sm_count}, 0, kMostUnits, "a context's SM count");
    require_within({context.first_sm}, -1, kMostUnits, "a context's first SM");
    allow_index(context.split_site, trace.sites.size(), "a context's split");
  }
  for (const Stream& stream : trace.streams) {
    allow_index(stream.context, trace.contexts.size(), "a stream's context");
  }
  for (const Kernel& kernel : trace.kernels) {
    allow_index(kernel.module, trace.loads.size(), "a kernel's module");
  }
  for (const Call& call : trace.calls) {
    require_index(call.name, trace.names.size(), "a call's name");
    allow_index(call.site, trace.sites.size(), "a call's site");
    require_index(call.thread, most_threads, "a call's thread");
    allow_index(call.stream, trace.streams.size(), "a call's stream");
    allow_index(call.event, kMostEvents, "a call's event");
    allow_index(call.graph, trace.graphs.size(), "a call's graph");
    allow_index(call.unloaded_module, trace.loads.size(), "a call's unloaded module");
    require_times({call.start, call.end});
  }
  for (const GraphTopology& graph : trace.graphs) validate_graph(trace, graph);
  for (const Operation& operation : trace.operations) validate_operation(trace, operation);
  validate_children(trace);
  for (const HostAccess& access : trace.host_accesses) {
    require_index(access.operation, trace.operations.size(), "a host access's operation");
    require_index(access.thread, most_threads, "a host access's thread");
    allow_index(access.site, trace.sites.size(), "a host access's site");
    require_times({access.time});
  }
  for (const PageFault& fault : trace.page_faults) {
    allow_index(fault.operation, trace.operations.size(), "a page fault's operation");
    require_index(fault.thread, most_threads, "a page fault's thread");
    allow_index(fault.site, trace.sites.size(), "a page fault's site");
    allow_index(fault.allocated_at, trace.sites.size(), "a page fault's allocation");
    require_within({fault.start}, 0, kLatestTime, "a time");
    require_within({fault.end}, fault.start, kLatestTime, "a time");
  }
  for (const Load& load : trace.loads) {
    allow_index(load.call, trace.calls.size(), "a load's call");
    require_times({load.start, load.end});
  }
  for (const Phase& phase : trace.phases) require_times({phase.start, phase.end});
  for (const Residency& residency : trace.residencies) {
    require_index(residency.operation, trace.operations.size(), "a residency's operation");
    allow_index(residency.child, trace.children.size(), "a residency's child");
    require_index(residency.sm, sm_count_under(trace, trace.operations[residency.operation]),
                  "a residency's SM");
    require_within({residency.blocks}, 0, kMostUnits, "a residency's block count");
    require_times({residency.start, residency.end});
  }
  for (const FailedCall& failure : trace.failed_calls) {
    require_index(failure.call, trace.calls.size(), "a failure's call");
    allow_index(failure.kernel, trace.kernels.size(), "a failure's kernel");
    require_times({failure.fetched});
  }
  for (const Fault& fault : trace.faults) {
    require_times({fault.time});
    for (const Index site : fault.sites) allow_index(site, trace.sites.size(), "a fault's site");
    allow_index(fault.contest.allocated_at, trace.sites.size(), "a fault's allocation");
    for (const Index operation : fault.operations) {
      require_index(operation, trace.operations.size(), "a fault's operation");
    }
  }
  validate_span(trace);
}

}  // namespace overlap
