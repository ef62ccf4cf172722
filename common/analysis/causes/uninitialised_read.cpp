// A result depends on device or shared memory that nothing has written.

#include <algorithm>
#include <string>

#include "analysis/diagnosis/correctness.hpp"
#include "analysis/locations.hpp"

namespace overlap::analysis {
namespace {

/// Whether a launch, a copy or a set was refused, and so wrote nothing.
bool was_a_write_refused(const Trace& trace) {
  return std::ranges::any_of(trace.failed_calls, [&](const FailedCall& failed) {
    const std::string& name = trace.names[trace.calls[failed.call].name];
    return name.find("Launch") != name.npos || name.find("Memcpy") != name.npos ||
           name.find("Memset") != name.npos;
  });
}

/// Whether the race is with the allocation of the memory that was read. A write that comes before
/// the allocation is lost, whichever kernel goes on to read.
bool races_with_allocation(const Trace& trace, const Finding& read, const Finding& race) {
  return std::ranges::any_of(race.operations, [&](Index index) {
    const Operation& operation = trace.operations[index];
    return operation.kind == OperationKind::allocate &&
           std::ranges::count(read.locations,
                              location_of(trace, trace.calls[operation.call].site)) > 0;
  });
}

class UninitialisedReadRule final : public FaultRule {
 public:
  UninitialisedReadRule() : FaultRule(Cause::uninitialised_read, FaultKind::uninitialised_read) {}

  std::string fix(const Trace&, const Fault&) const override {
    return "Write the memory before it is read. cudaMalloc and cudaMallocAsync do not clear it: "
           "use cudaMemsetAsync or a copy, in the kernel's stream. Shared memory starts undefined "
           "in every block: have the threads fill it, and then call __syncthreads().";
  }

  bool is_inside_kernel() const override { return true; }

  /// A read that races with its write may come first.
  bool follows_from(const Trace& trace, const Finding& own, const Finding& error) const override {
    switch (error.cause) {
      case Cause::kernel_race: return names_blamed_line(error, own);
      case Cause::stream_race:
        return shares_operation(own, error) || names_blamed_line(error, own) ||
               races_with_allocation(trace, own, error);
      case Cause::failed_call: return was_a_write_refused(trace);
      default: return false;
    }
  }
};

}  // namespace

const Rule& uninitialised_read_rule() { return instance_of<UninitialisedReadRule>(); }

}  // namespace overlap::analysis
