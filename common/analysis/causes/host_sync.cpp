// A wait or a blocking copy keeps the host from issuing work that could have started.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/diagnosis/stall_phrases.hpp"
#include "analysis/diagnosis/stall_search.hpp"

namespace overlap::analysis {
namespace {

class HostSyncRule final : public StallRule {
 public:
  HostSyncRule()
      : StallRule(Cause::host_sync, Severity::warning,
                  {.constraint = Constraint::host_wait, .assumes_independence = true}) {}

  std::vector<Stall> find(const RunModel& model) const override {
    return host_waits(model, WaitKind::sync);
  }

  std::string message(const StallPhrases& say) const override {
    const Node own = say.step.first_node;
    if (say.run.is_blocking_launch(say.stall.step)) {
      return fmt::format(
          "Every launch waits for its kernel to end, as it does under CUDA_LAUNCH_BLOCKING=1. That "
          "of {} held the host for {}, and so {} was issued late.",
          say.noun(own), say.delay, say.delayed_work());
    }
    if (say.call_kind != CallKind::blocking_copy)
      return say.call + " " + say.host_wait() + idle_text(say);
    const bool is_set = say.run.operation_of(own).kind == OperationKind::set;
    return fmt::format("{} {}: the host waits for it, and it waits for {}. It {}", say.call,
                       is_set ? "blocks when it sets host memory" : "is a blocking copy",
                       say.run.is_legacy(own)
                           ? "all earlier work in the default and blocking streams"
                           : "its stream",
                       say.host_wait() + idle_text(say));
  }

  std::string fix(const StallPhrases& say) const override {
    std::string text = say.thrust_fix_or(fix_for(say));
    if (say.model.dependencies.collected.contains(say.step.latest)) {
      text +=
          " Unless the next round depends on this result, give each result a place of its own, and "
          "read them in a second loop.";
    }
    return text;
  }

 private:
  /// Names the host's long work before the next kernel, if the GPU could have run through it.
  static std::string idle_text(const StallPhrases& say) {
    const Run& run = say.run;
    if (!run.trace.knows.accesses) return {};
    for (Index index = say.stall.step + 1; index < run.steps.size(); ++index) {
      const Step& step = run.steps[index];
      if (run.call_of(index).thread != run.call_of(say.stall.step).thread ||
          !say.model.dependencies.host_uses[index].empty()) {
        break;
      }
      if (step.host_time >= std::max(kLongHostWork, say.stall.delay / 4)) {
        const Nanoseconds began = step.start - step.host_time;
        const auto runs_on = [&](const TimedNode& timed) {
          return timed.end > began + kTimeTolerance;
        };
        if (std::any_of(run.nodes.begin(), run.nodes.begin() + step.first_node, runs_on)) break;
        return fmt::format(
            " The GPU then sat idle while the host spent {} on work of its own, which needed none "
            "of the results.",
            duration_text(static_cast<double>(step.host_time)));
      }
      if (step.first_node < step.end_node &&
          run.nodes[step.first_node].work_kind == WorkKind::kernel)
        break;
    }
    return {};
  }

  static std::string fix_for(const StallPhrases& say) {
    if (say.call_kind == CallKind::enqueue)
      return "Unset CUDA_LAUNCH_BLOCKING, which is only for debugging.";
    if (say.stall.waiting_kernel != kNone) {
      return say.call_kind == CallKind::blocking_copy
                 ? "Use cudaMemcpyAsync, with pinned host memory, in a non-blocking stream that is "
                   "not the kernel's."
                 : "Release it first, or wait here only for the other streams, with "
                   "cudaStreamSynchronize.";
    }
    if (say.stall.holds_another_thread) {
      return "Another thread could go on only once this wait had returned. Release any lock before "
             "the wait, and start all the threads before you join any.";
    }
    if (say.call_kind == CallKind::blocking_copy) {
      return fmt::format(
          "Use cudaMemcpyAsync (or cudaMemsetAsync) in the stream of the work that it belongs "
          "to{}. Wait for that stream only when the host needs the data.",
          is_pageable_copy(say.run.operation_of(say.step.first_node))
              ? ", with host memory from cudaMallocHost"
              : "");
    }
    const auto [producer, consumer] = order_kept_by_wait(say);
    std::string event;
    if (producer != kNone) {
      event = fmt::format(
          " Then {} must still follow {}, which is in another stream: order them with "
          "cudaEventRecord and cudaStreamWaitEvent.",
          say.mention(consumer), say.mention(producer));
      if (say.run.is_legacy(consumer)) {
        event +=
            " But do not make the default stream wait if other host threads use it, as they would "
            "all wait too.";
      }
    }
    const Node needed = needed_by_host(say);
    if (needed == kNone) {
      return "Issue all the work first, and wait only where the host needs a result. A stream "
             "keeps its own order." +
             (event.empty() && !say.program_calls("cudaStreamWaitEvent")
                  ? " To order two streams, use cudaEventRecord and cudaStreamWaitEvent."
                  : event);
    }
    if (say.call_kind == CallKind::sync_device && !say.run.share_stream(needed, say.step.latest)) {
      return fmt::format(
          "The host needs only {} here. Wait for its stream alone, with cudaStreamSynchronize.{}",
          say.mention(needed), event);
    }
    return fmt::format(
        "The host needs {} here, but not what was issued after it. Record an event just behind it, "
        "and wait for that alone with cudaEventSynchronize.{}",
        say.mention(needed), event);
  }

  /// The last to end of the awaited operations whose memory the host uses before it next waits,
  /// unless that is the very last: then the wait has to move, and not to narrow.
  static Node needed_by_host(const StallPhrases& say) {
    const Run& run = say.run;
    Node needed = kNone;
    for (Index index = say.stall.step + 1, end = end_of_burst(say); index < end; ++index) {
      for (const HostUse& use : say.model.dependencies.host_uses[index]) {
        const TimedNode& used = run.nodes[use.node];
        if (use.node >= say.step.first_node || used.end <= say.step.start) continue;
        if (needed == kNone || used.end > run.nodes[needed].end) needed = use.node;
      }
    }
    return needed == say.step.latest ? kNone : needed;
  }

  /// Two operations of different streams that only the host's wait keeps in order, or kNone twice.
  static std::pair<Node, Node> order_kept_by_wait(const StallPhrases& say) {
    const Run& run = say.run;
    const Node end = run.steps[end_of_burst(say) - 1].end_node;
    for (Node node = say.step.end_node; node < end; ++node) {
      if (run.call_of(run.nodes[node].step).kind == CallKind::wait_event) break;
      for (const Node input : say.model.dependencies.of_node[node]) {
        const bool was_awaited =
            input < say.step.first_node && run.nodes[input].end > say.step.start;
        if (was_awaited && !run.share_stream(input, node)) return {input, node};
      }
    }
    return {kNone, kNone};
  }

  /// Just past the next explicit wait.
  static Index end_of_burst(const StallPhrases& say) {
    Index index = say.stall.step + 1;
    while (index < say.run.steps.size() && !is_explicit_wait(say.run.call_of(index++).kind)) {
    }
    return index;
  }
};

}  // namespace

const Rule& host_sync_rule() { return instance_of<HostSyncRule>(); }

}  // namespace overlap::analysis
