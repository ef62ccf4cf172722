// Independent operations run in turn because they share a stream.

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "analysis/diagnosis/stall_phrases.hpp"
#include "analysis/diagnosis/stall_search.hpp"

namespace overlap::analysis {
namespace {

class SameStreamRule final : public StallRule {
 public:
  SameStreamRule()
      : StallRule(Cause::same_stream, Severity::note,
                  {.constraint = Constraint::stream_order,
                   .is_program_wide = true,
                   .assumes_independence = true}) {}

  std::vector<Stall> find(const RunModel& model) const override {
    const Run& run = model.run;
    std::vector<Stall> stalls;
    for (Node node = 0; node < run.nodes.size(); ++node) {
      const TimedNode& timed = run.nodes[node];
      if (timed.work_kind == WorkKind::none || is_preparation(model, timed)) continue;
      if (run.is_in_graph(node)) {
        if (const auto stall = needless_edge(model, node)) stalls.push_back(*stall);
        continue;
      }
      const Node before = last_predecessor(run, node, EdgeKind::stream_order);
      if (before == kNone || run.nodes[before].stream != timed.stream) continue;
      // Threads that meet in the legacy stream are a matter for default-stream.
      if (run.is_legacy(node) && run.thread_of(before) != run.thread_of(node)) continue;
      if (started_beside(run, node, before)) continue;
      Nanoseconds could_start = timed.issued;
      for (const Node input : model.dependencies.of_node[node]) {
        could_start = std::max(could_start, run.nodes[input].end);
      }
      const Nanoseconds delay = run.nodes[before].end - could_start;
      if (delay > kTimeTolerance) {
        stalls.push_back({timed.step, longest_up_to(run, before, could_start), node, delay});
      }
    }
    return stalls;
  }

  std::string message(const StallPhrases& say) const override {
    if (say.run.is_in_graph(say.stall.delayed)) {
      return fmt::format(
          "The graph has needless edges. {} waits for {} only because an edge says so: it uses "
          "none of its results. A capture puts an edge between each operation and the next in its "
          "stream.",
          say.subject(), say.mention(say.stall.blocker));
    }
    if (is_all_in_default_stream(say)) {
      return fmt::format(
          "{} waited {} for {}, though it uses none of its results. Every stream handle in this "
          "run is the default stream, which is what a missing or null handle means.",
          say.subject(), say.delay, say.mention(say.stall.blocker));
    }
    return fmt::format(
        "{} waited {} for {} only because they are in the same stream: it uses none of its "
        "results.",
        say.subject(), say.delay, say.mention(say.stall.blocker));
  }

  std::string fix(const StallPhrases& say) const override {
    if (say.run.is_in_graph(say.stall.delayed)) {
      return "Capture each independent chain in a stream of its own: fork with cudaEventRecord and "
             "cudaStreamWaitEvent, and join in the same way before the capture ends. If you add "
             "nodes yourself, let each depend only on those whose results it needs.";
    }
    if (const std::string passed = say.passed_stream(); !passed.empty()) {
      return fmt::format(
          "The stream passed, {}, is {}. Pass independent work a stream of its own{}, and keep in "
          "one stream only the operations that need each other's results. Whatever needs the moved "
          "work must then wait for it, with an event.",
          passed,
          say.run.is_legacy(say.stall.delayed)
              ? "the default stream, as is any handle that was never created"
              : "the one that the other operation is in",
          say.run.is_legacy(say.stall.delayed) ? ", from cudaStreamCreate" : "");
    }
    return "Give independent work a stream of its own, from cudaStreamCreate. Keep in one stream "
           "only the operations that need each other's results.";
  }

  /// The last node of a long chain waits longest, but the edges to change are those along it.
  const Stall& example(const Run& run, const StallGroup& group) const override {
    return run.is_in_graph(group.worst().delayed) ? group.commonest(run) : group.worst();
  }

 private:
  /// As a programmatic dependent launch does. The stream then did not hold it back.
  static bool started_beside(const Run& run, Node node, Node before) {
    const Nanoseconds start = run.operation_of(node).start;
    return start != kNever && start + kTimeTolerance < run.nodes[before].end;
  }

  /// Nodes are often tiny, and an edge that costs little each time may double a long chain.
  static std::optional<Stall> needless_edge(const RunModel& model, Node node) {
    const Run& run = model.run;
    const TimedNode& timed = run.nodes[node];
    const Node before = last_predecessor(run, node, EdgeKind::graph);
    if (!run.trace.knows.accesses || run.operation_of(node).graph_node == kNone ||
        before == kNone || run.nodes[before].step != timed.step) {
      return std::nullopt;
    }
    Nanoseconds could_start = run.nodes[run.steps[timed.step].first_node].end;
    for (const Node input : model.dependencies.of_node[node]) {
      could_start = std::max(could_start, run.nodes[input].end);
    }
    const Nanoseconds delay = run.nodes[before].end - could_start;
    if (delay <= 0) return std::nullopt;
    return Stall{.step = timed.step,
                 .blocker = before,
                 .delayed = node,
                 .delay = delay,
                 .site = run.site_of(node)};
  }

  /// Uploads in the default stream usually fill buffers for other streams. With no other stream,
  /// an asynchronous one from pinned memory was meant to overlap.
  static bool is_preparation(const RunModel& model, const TimedNode& timed) {
    const Run& run = model.run;
    const bool was_meant_to_overlap = run.streams_used == 1 &&
                                      timed.work_kind == WorkKind::upload &&
                                      run.call_of(timed.step).kind == CallKind::enqueue &&
                                      !is_pageable_copy(run.trace.operations[timed.operation]);
    return model.intents[timed.step] == Intent::preparation && !was_meant_to_overlap;
  }

  static bool is_all_in_default_stream(const StallPhrases& say) {
    return say.run.streams_used == 1 && say.run.is_legacy(say.stall.delayed);
  }
};

}  // namespace

const Rule& same_stream_rule() { return instance_of<SameStreamRule>(); }

}  // namespace overlap::analysis
