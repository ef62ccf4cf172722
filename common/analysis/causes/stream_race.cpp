// Two operations touch the same bytes, one writes, and nothing orders them.

#include <algorithm>

#include "analysis/describe.hpp"
#include "analysis/diagnosis/correctness.hpp"

namespace overlap::analysis {
namespace {

/// Two copies are often calls of one function, so its name does not tell them apart.
void name_copies(const Trace& trace, Finding& finding) {
  const auto is_copy = [&](Index index) {
    return trace.operations[index].kind == OperationKind::copy;
  };
  if (finding.operations.size() != 2 || !std::ranges::all_of(finding.operations, is_copy)) return;
  for (const Index index : finding.operations) {
    const Operation& copy = trace.operations[index];
    const std::string call = "`" + trace.names[trace.calls[copy.call].name] + "`";
    const std::size_t at = finding.message.find(call);
    if (at == std::string::npos) continue;
    finding.message.replace(at, call.size(), (at == 0 ? "The " : "the ") + describe(trace, copy));
  }
}

class StreamRaceRule final : public FaultRule {
 public:
  StreamRaceRule() : FaultRule(Cause::stream_race, FaultKind::stream_race) {}

  /// Most races get a cure of their own instead, from races/race_cure.hpp.
  std::string fix(const Trace& trace, const Fault& fault) const override {
    // A conditional node's test is no operation, so its race names only the kernel.
    if (fault.operations.size() == 1 && trace.operations[fault.operations[0]].in_graph) {
      return "In a graph, only edges give order. List the kernel among the dependencies of the "
             "conditional node, and count it in numDependencies; or add the edge with "
             "cudaGraphAddDependencies.";
    }
    return "If each is meant to have memory of its own, give each stream its own buffer. If the "
           "second needs the first, put both in one stream; or call cudaEventRecord after the "
           "first, and make the second one's stream wait for that event with cudaStreamWaitEvent.";
  }

  bool follows_from(const Trace&, const Finding& own, const Finding& error) const override {
    return is_race_behind(own, error);
  }

  void add_context(const Trace& trace, Finding& finding) const override {
    name_copies(trace, finding);
    const auto has_plain_copy_to_device_from = [&](MemoryKind source) {
      return std::ranges::any_of(finding.operations, [&](Index index) {
        const Operation& operation = trace.operations[index];
        return trace.calls[operation.call].kind == CallKind::blocking_copy &&
               operation.transfer.from == source && operation.transfer.to == MemoryKind::device;
      });
    };
    // This is evidence and not a cure: without it, the race looks impossible.
    if (has_plain_copy_to_device_from(MemoryKind::pageable)) {
      finding.message +=
          " A cudaMemcpy from pageable memory may return before its bytes reach the GPU.";
    }
    if (has_plain_copy_to_device_from(MemoryKind::device)) {
      finding.message += " A cudaMemcpy within device memory does not make the host wait.";
    }
  }
};

}  // namespace

const Rule& stream_race_rule() { return instance_of<StreamRaceRule>(); }

}  // namespace overlap::analysis
