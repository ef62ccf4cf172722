// A call in the legacy default stream is a barrier between the other streams, or between threads.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "analysis/diagnosis/stall_phrases.hpp"
#include "analysis/diagnosis/stall_search.hpp"

namespace overlap::analysis {
namespace {

class DefaultStreamRule final : public StallRule {
 public:
  DefaultStreamRule()
      : StallRule(Cause::default_stream, Severity::warning,
                  {.constraint = Constraint::legacy_stream, .assumes_independence = true}) {}

  std::vector<Stall> find(const RunModel& model) const override {
    const Run& run = model.run;
    std::map<Node, Stall> barriers;
    std::map<Index, Nanoseconds> own_kernels_end;  // By thread, outside the legacy stream.
    bool meets_other_work = false;
    for (Node node = 0; node < run.nodes.size(); ++node) {
      const TimedNode& timed = run.nodes[node];
      if (run.is_legacy(node)) {
        if (const auto stall = stall_behind_peer(model, node, own_kernels_end)) {
          barriers.emplace_hint(barriers.end(), node, *stall);
          meets_other_work = true;
          continue;
        }
        const bool is_host_sync =
            run.steps[timed.step].wait == WaitKind::sync && !is_contended_copy(run, timed.step);
        if (model.intents[timed.step] != Intent::none || is_host_sync) continue;
        const Stall& stall =
            barriers.emplace_hint(barriers.end(), node, stall_of(run, node))->second;
        meets_other_work = meets_other_work || stall.blocker != kNone;
        continue;
      }
      if (timed.work_kind == WorkKind::kernel) {
        Nanoseconds& end =
            own_kernels_end.try_emplace(run.thread_of(node), timed.end).first->second;
        end = std::max(end, timed.end);
      }
      for (const Edge& edge : run.ordering.predecessors(node)) {
        if (edge.kind != EdgeKind::legacy_barrier) continue;
        meets_other_work = true;
        const auto barrier = barriers.find(edge.from);
        if (barrier == barriers.end() || timed.work_kind == WorkKind::none) continue;
        Stall& stall = barrier->second;
        if (stall.delayed != kNone) continue;
        stall.delayed = node;
        stall.delay = std::max(stall.delay, run.nodes[edge.from].end - timed.issued);
      }
    }
    std::vector<Stall> stalls;
    if (!meets_other_work) return stalls;
    for (const auto& [node, stall] : barriers) stalls.push_back(stall);
    return stalls;
  }

  /// Where the default stream was told to wait for long work, that wait is the mistake, and the
  /// calls that queued up behind it are only its victims.
  const Stall& example(const Run& run, const StallGroup& group) const override {
    const Stall& worst = group.worst();
    const Stall* culprit = &worst;
    Nanoseconds longest = worst.delay / 2;
    for (const Stall& stall : group.stalls) {
      const Node awaited = awaited_across_threads(run, stall);
      if (awaited == kNone || run.nodes[awaited].duration() <= longest) continue;
      culprit = &stall;
      longest = run.nodes[awaited].duration();
    }
    return *culprit;
  }

  std::string message(const StallPhrases& say) const override {
    const Stall& stall = say.stall;
    if (const Node awaited = awaited_across_threads(say.run, stall); awaited != kNone) {
      return fmt::format(
          "{} makes the default stream wait for {}. All host threads share that stream, so what "
          "they put in it afterwards has to wait too.",
          say.call, say.mention(awaited));
    }
    const Node own = say.step.end_node - 1;
    const std::string name =
        say.run.nodes[own].work_kind == WorkKind::kernel ? say.noun(own) : say.call;
    if (is_barrier_to_devices(say)) {
      return fmt::format(
          "{} copies between two GPUs in the default stream. Such a copy waits for all earlier "
          "work on both, and all their later work waits for it, even in non-blocking streams.",
          name);
    }
    if (is_between_threads(say)) {
      return fmt::format(
          "{} is in the default stream, which all host threads share. It waited {} for {} of "
          "another thread.",
          name, say.delay, say.mention(stall.blocker));
    }
    const std::string text =
        name + " is in the default stream, which is a barrier to every blocking stream. ";
    if (stall.delays_a_result && stall.delayed == kNone) {
      return text +
             fmt::format("It waited {} for {} of another thread, whose results it does not use.",
                         say.delay, say.mention(stall.blocker));
    }
    if (stall.delay <= kTimeTolerance) return text + "The streams cannot overlap across it.";
    if (stall.delayed == kNone) {
      return text + fmt::format("It waited {} for {}.", say.delay, say.mention(stall.blocker));
    }
    if (stall.blocker == kNone) {
      return text + fmt::format("It held {} for {}.", say.mention(stall.delayed), say.delay);
    }
    return text + fmt::format("It waited for {}, and {} then waited {} for it.",
                              say.mention(stall.blocker), say.delayed_work(), say.delay);
  }

  std::string fix(const StallPhrases& say) const override {
    if (awaited_across_threads(say.run, say.stall) != kNone) {
      return "Let this host thread wait instead, with cudaStreamSynchronize on its own stream, "
             "before it puts more in the default stream. Or do the later work in its own stream.";
    }
    if (is_barrier_to_devices(say)) {
      return "Use cudaMemcpyPeerAsync in a stream of your own. Order it with events after the work "
             "that writes its source or reads its destination, and before the work that needs it.";
    }
    if (const std::string passed = say.passed_stream(); !passed.empty()) {
      return fmt::format(
          "This call does pass a stream, {}, but that is the legacy default stream: it is "
          "cudaStreamLegacy, or null because it was never created. Make it {}the stream of the "
          "work that this call belongs to.",
          passed, involves_threads(say) ? "cudaStreamPerThread, or else " : "");
    }
    std::string text =
        "Pass a stream of your own to this call, using its Async form if it takes none.";
    if (say.call_kind == CallKind::record_event) {
      text = "Record the event in the stream whose work it marks: cudaEventRecord(event, stream).";
    } else if (say.run.nodes[say.step.first_node].work_kind == WorkKind::kernel) {
      text = "Launch it in a stream of your own: kernel<<<blocks, threads, 0, stream>>>.";
    }
    if (is_between_threads(say)) {
      text +=
          " Or give each thread its own default stream: use cudaStreamPerThread, or compile this "
          "file with --default-stream=per-thread.";
    } else {
      text +=
          " If you cannot change it, create the other streams with cudaStreamNonBlocking, and "
          "order them with events where they do need it.";
    }
    return say.thrust_fix_or(text);
  }

 private:
  /// What a legacy node had to wait for in a blocking stream or, failing that, of another thread.
  static Stall stall_of(const Run& run, Node node) {
    const TimedNode& timed = run.nodes[node];
    Stall stall{timed.step, last_predecessor(run, node, EdgeKind::legacy_barrier)};
    const Node before = last_predecessor(run, node, EdgeKind::stream_order);
    if (stall.blocker == kNone && before != kNone && run.thread_of(before) != run.thread_of(node)) {
      stall.blocker = before;
    }
    if (stall.blocker == kNone) return stall;
    stall.delay = std::max<Nanoseconds>(0, run.nodes[stall.blocker].end - timed.issued);
    stall.blocker = longest_up_to(run, stall.blocker, timed.issued);
    return stall;
  }

  /// A thread has run its kernels in a stream of its own, and the download of their result waits
  /// for an unrelated kernel of another thread.
  static std::optional<Stall> stall_behind_peer(
      const RunModel& model, Node node, const std::map<Index, Nanoseconds>& own_kernels_end) {
    const Run& run = model.run;
    const TimedNode& timed = run.nodes[node];
    const auto own_end = own_kernels_end.find(run.thread_of(node));
    if (timed.work_kind != WorkKind::download || own_end == own_kernels_end.end())
      return std::nullopt;
    const Node blocker = last_predecessor(run, node, EdgeKind::legacy_barrier);
    if (blocker == kNone || run.thread_of(blocker) == run.thread_of(node) ||
        model.dependencies.directly(node, blocker)) {
      return std::nullopt;
    }
    const Nanoseconds delay = run.nodes[blocker].end - std::max(timed.issued, own_end->second);
    if (delay <= kTimeTolerance) return std::nullopt;
    return Stall{.step = timed.step,
                 .blocker = longest_up_to(run, blocker, timed.issued),
                 .delay = delay,
                 .delays_a_result = true};
  }

  /// The work in a non-blocking stream that the blamed call makes the default stream wait for, if
  /// another thread puts something in the default stream during that wait. Otherwise kNone.
  static Node awaited_across_threads(const Run& run, const Stall& stall) {
    if (run.call_of(stall.step).kind != CallKind::wait_event) return kNone;
    const Node wait = run.steps[stall.step].first_node;
    const Node awaited = last_predecessor(run, wait, EdgeKind::event_wait);
    if (awaited == kNone ||
        run.trace.streams[run.nodes[awaited].stream].kind != StreamKind::non_blocking) {
      return kNone;
    }
    const Nanoseconds end = run.nodes[awaited].end - kTimeTolerance;
    for (Node node = wait + 1; node < run.nodes.size() && run.nodes[node].issued < end; ++node) {
      if (run.is_legacy(node) && run.thread_of(node) != run.thread_of(wait))
        return longest_up_to(run, awaited, run.nodes[wait].issued);
    }
    return kNone;
  }

  static bool is_barrier_to_devices(const StallPhrases& say) {
    const Node own = say.step.end_node - 1;
    return say.run.nodes[own].operation != kNone &&
           is_barrier_between_devices(say.run.operation_of(own).transfer.is_between_devices(),
                                      say.call_kind, StreamKind::legacy);
  }

  static bool involves_threads(const StallPhrases& say) {
    return std::ranges::any_of(say.group.stalls, [&](const Stall& stall) {
      return say.run.call_of(stall.step).thread != say.run.call_of(say.stall.step).thread;
    });
  }

  static bool is_between_threads(const StallPhrases& say) {
    return say.stall.blocker != kNone && say.run.is_legacy(say.stall.blocker);
  }
};

}  // namespace

const Rule& default_stream_rule() { return instance_of<DefaultStreamRule>(); }

}  // namespace overlap::analysis
