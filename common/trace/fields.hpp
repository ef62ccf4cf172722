#pragma once

// The trace file's layout: which fields each record stores, and in what order. Any change here is
// a new format version, and older versions must still open.

#include <tuple>
#include <type_traits>

#include "trace/trace.hpp"

namespace overlap::format {

template <class T, class Record>
concept Is = std::is_same_v<std::remove_const_t<T>, Record>;

auto fields(Is<Device> auto& r) {
  return std::tie(r.name, r.is_virtual, r.compute_major, r.compute_minor, r.sm_count,
                  r.threads_per_sm, r.blocks_per_sm, r.registers_per_sm, r.shared_bytes_per_sm,
                  r.shared_bytes_per_block, r.reserved_shared_bytes_per_block, r.copy_engines,
                  r.hardware_queues, r.concurrent_managed_access, r.memory_bytes,
                  r.link_bytes_per_us, r.two_way_bytes_per_us);
}
auto fields(Is<Coverage> auto& r) { return std::tie(r.dropped_records); }
auto fields(Is<Outcome> auto& r) {
  return std::tie(r.exit_code, r.ending, r.standard_output, r.standard_error);
}
auto fields(Is<CodeAddress> auto& r) { return std::tie(r.binary, r.offset); }
auto fields(Is<Site> auto& r) { return std::tie(r.stack, r.file, r.line, r.function); }
auto fields(Is<Context> auto& r) { return std::tie(r.sm_count, r.parent); }
auto fields(Is<Stream> auto& r) { return std::tie(r.kind, r.priority, r.context); }
auto fields(Is<Kernel> auto& r) {
  return std::tie(r.name, r.registers_per_thread, r.static_shared_bytes);
}
auto fields(Is<Call> auto& r) {
  return std::tie(r.kind, r.name, r.site, r.thread, r.start, r.end, r.stream, r.event,
                  r.after_clock_read);
}
auto fields(Is<ByteRange> auto& r) { return std::tie(r.address, r.bytes); }
auto fields(Is<Launch> auto& r) {
  return std::tie(r.kernel, r.blocks, r.threads_per_block, r.dynamic_shared_bytes,
                  r.carveout_preference, r.carveout_bytes, r.issue_demand, r.memory_demand);
}
auto fields(Is<Transfer> auto& r) { return std::tie(r.bytes, r.from, r.to); }
auto fields(Is<Operation> auto& r) {
  return std::tie(r.kind, r.call, r.stream, r.start, r.end, r.queue, r.launch, r.transfer,
                  r.in_graph, r.ranges, r.conflicts);
}
auto fields(Is<HostAccess> auto& r) { return std::tie(r.operation, r.thread, r.time, r.site); }
auto fields(Is<Load> auto& r) { return std::tie(r.call, r.start, r.end); }
auto fields(Is<Residency> auto& r) { return std::tie(r.operation, r.sm, r.blocks, r.start, r.end); }
auto fields(Is<Phase> auto& r) { return std::tie(r.name, r.start, r.end); }
auto fields(Is<Fault> auto& r) {
  return std::tie(r.kind, r.message, r.time, r.sites, r.operations);
}
auto fields(Is<Source> auto& r) { return std::tie(r.path, r.text); }
auto fields(Is<FailedCall> auto& r) { return std::tie(r.call, r.error); }

/// A record's tag is its position here, counted from 1.
auto fields(Is<Trace> auto& r) {
  return std::tie(r.device, r.coverage, r.outcome, r.names, r.sites, r.contexts, r.streams,
                  r.kernels, r.calls, r.operations, r.host_accesses, r.loads, r.residencies,
                  r.phases, r.faults, r.sources, r.failed_calls);
}

constexpr auto last_value(StreamKind) { return StreamKind::non_blocking; }
constexpr auto last_value(CallKind) { return CallKind::load_module; }
constexpr auto last_value(OperationKind) { return OperationKind::free; }
constexpr auto last_value(MemoryKind) { return MemoryKind::managed; }
constexpr auto last_value(FaultKind) { return FaultKind::unsupported; }

}  // namespace overlap::format
