#include "analysis/what_if.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/traffic.hpp"

namespace overlap::analysis {
namespace {

/// From one operation's end to the start of the next, where the trace does not show it.
constexpr Nanoseconds kHandOver = 2 * kMicrosecond;
/// What a copy costs the host when it does not wait.
constexpr Nanoseconds kQuickCall = 3 * kMicrosecond;
/// A thread that makes no call for this long may be waiting for another.
constexpr Nanoseconds kThreadPause = 100 * kMicrosecond;

/// Turns steps into a Plan. Each call is two points in time, its entry and its return.
class Planner {
 public:
  Planner(const Evidence& evidence, const Cures& cures)
      : evidence_(evidence),
        run_(evidence.run),
        cures_(cures),
        first_node_(run_.steps[cures.first_step()].first_node),
        planned_(run_.steps[cures.end_step() - 1].end_node - first_node_),
        pinned_rate_(pinned_rate(run_, first_node_, first_node_ + planned_.size())),
        origin_(add_point()) {}

  Plan plan() && {
    for (Index step = cures_.first_step(); step < cures_.end_step(); ++step) plan_step(step);
    return std::move(plan_);
  }

 private:
  /// The activities that stand for one node. They differ only where a cure has moved it.
  struct Planned {
    Index own = kNone;
    Index in_stream = kNone;  ///< Its own end, and that of all before it in the stream.
    Index barrier = kNone;    ///< For a legacy node: what later blocking streams must follow.
  };
  struct Return {
    Index point = kNone;
    Nanoseconds observed = 0;
  };

  Index add(const Activity& activity) {
    plan_.activities.push_back(activity);
    return static_cast<Index>(plan_.activities.size() - 1);
  }
  Index add_point() { return add({}); }
  void link(Index from, Index to, Nanoseconds latency = 0, bool from_start = false) {
    if (from != kNone) plan_.links.push_back({from, to, static_cast<double>(latency), from_start});
  }
  /// What was issued before the replayed steps counts as finished.
  Planned planned(Node node) const {
    return node < first_node_ ? Planned{} : planned_[node - first_node_];
  }

  void plan_step(Index index) {
    const Step& step = run_.steps[index];
    const bool is_cured = step.wait && cures_.has(*step.wait, index);
    const bool is_load = step.wait == Cause::lazy_loading;
    const Index entry = plan_entry(index);
    if (is_load && !is_cured) loads_[index] = awaited_by(index);
    for (Node node = step.first_node; node < step.end_node; ++node) {
      plan_node(node, entry, is_cured);
    }

    Nanoseconds own_time = std::max<Nanoseconds>(0, step.end - free_to_return(step));
    if (is_cured && !is_load) {
      own_time = step.first_node < step.end_node ? std::min(own_time, kQuickCall) : 0;
    }
    const Index exit = add_point();
    link(entry, exit, own_time);
    if (step.wait && step.holds_host && !is_cured) {
      link(is_load ? loads_[index] : awaited_by(index), exit, own_time);
    }
    returns_[run_.call_of(index).thread] = {exit, step.end};
  }

  /// A real driver can hold even a launch, behind another thread's blocking call in the same
  /// stream.
  Nanoseconds free_to_return(const Step& step) const {
    if (step.wait || step.first_node == step.end_node)
      return step.holds_host ? run_.woke(step) : step.start;
    const Nanoseconds drained = run_.items[step.first_node].follows;
    return drained - step.start > kThreadPause && drained <= step.end ? drained : step.start;
  }

  /// A trace does not show joins and locks. A thread that comes back from a pause is taken to have
  /// waited for the calls that other threads made in it.
  Index plan_entry(Index index) {
    const Step& step = run_.steps[index];
    const Index entry = add_point();
    const auto own = returns_.find(run_.call_of(index).thread);
    if (own != returns_.end() && step.gap < kThreadPause) {
      link(own->second.point, entry, step.gap);
    } else {
      Nanoseconds since = run_.steps[cures_.first_step()].start;
      if (own != returns_.end()) since = std::min(own->second.observed, step.start);
      std::vector<Index> followed{own != returns_.end() ? own->second.point : origin_};
      Nanoseconds resumed = since;
      for (const auto& [thread, other] : returns_) {
        if (other.observed <= since || other.observed > step.start) continue;
        followed.push_back(other.point);
        resumed = std::max(resumed, other.observed);
      }
      for (const Index point : followed) link(point, entry, step.start - resumed);
    }
    for (const Need& need : evidence_.needs.of_step[index]) {
      link(planned(need.node).own, entry, need.lead);
    }
    return entry;
  }

  Index awaited_by(Index index) {
    const Step& step = run_.steps[index];
    const Index point = add_point();
    if (step.awaits_all) {
      std::vector<Index>& unawaited = unawaited_[step.context];
      for (const Index activity : unawaited) link(activity, point);
      unawaited = {point};
    }
    for (const Node node : run_.awaited[index]) {
      link(node >= step.first_node ? planned(node).own : planned(node).in_stream, point);
    }
    return point;
  }

  Activity activity_of(Node node, bool is_unblocked) const {
    const Item& item = run_.items[node];
    if (item.lane == Lane::none) return {};
    Activity activity{item.lane, node, evidence_.workload.time[node]};
    if (!cures_.has(Cause::separate_contexts, item.step)) {
      activity.context = run_.root_context_of(item.stream);
    }
    activity.any_split = cures_.has(Cause::carveout, item.step);
    activity.skips_line =
        cures_.has(item.lane == Lane::kernel ? Cause::no_room : Cause::copy_engine, item.step);
    const Operation& operation = run_.operation_of(node);
    if (is_unblocked && cures_.counts_pinned_speed && is_pageable_copy(operation)) {
      activity.time = std::min(
          activity.time, kHandOver + static_cast<double>(operation.transfer.bytes) / pinned_rate_);
    }
    return activity;
  }

  /// From the call's entry to the earliest start.
  Nanoseconds issue_latency(const Item& item) const {
    const Step& step = run_.steps[item.step];
    if (item.lane == Lane::none) return 0;
    const bool went_at_once = item.follows == step.start && item.start - item.issued <= 2 * kSlack;
    const Nanoseconds observed = std::max<Nanoseconds>(0, item.start - step.start);
    return went_at_once ? observed : std::min(observed, kSlack);
  }

  void plan_node(Node node, Index entry, bool is_wait_cured) {
    const Item& item = run_.items[node];
    const Index own = add(activity_of(node, is_wait_cured));
    const Nanoseconds hand_over = std::clamp<Nanoseconds>(item.start - item.follows, 0, kHandOver);
    link(entry, own, issue_latency(item));
    for (const Node other : evidence_.needs.of_node[node]) link(planned(other).own, own, hand_over);
    if (const auto load = loads_.find(item.load); load != loads_.end()) {
      link(load->second, own, hand_over);
    }
    if (item.queue_ahead != kNone && !cures_.has(Cause::queue_limit, item.step)) {
      link(planned(item.queue_ahead).own, own, 0, true);
    }
    unawaited_[run_.root_context_of(item.stream)].push_back(own);

    const bool was_blocking_copy = is_wait_cured &&
                                   run_.steps[item.step].wait == Cause::host_sync &&
                                   !run_.is_blocking_launch(item.step);
    const bool leaves_legacy =
        run_.is_legacy(node) && (was_blocking_copy || cures_.has(Cause::default_stream, item.step));
    const bool leaves_stream = cures_.has(Cause::same_stream, item.step);
    const Index in_stream = leaves_legacy || leaves_stream ? add_point() : own;
    if (in_stream != own) link(own, in_stream);
    Index barrier = in_stream;
    if (leaves_legacy) barrier = follow_earlier_legacy_work(node, own);
    link_guarantees(node, in_stream, in_stream == own ? hand_over : 0);
    if (leaves_stream) {
      link(crossings_.try_emplace(item.stream, kNone).first->second, own, hand_over);
    }
    planned_[node - first_node_] = {own, in_stream, barrier};
  }

  void link_guarantees(Node node, Index to, Nanoseconds latency) {
    for (const Edge& edge : run_.ordering.predecessors(node)) {
      const bool is_barrier = edge.kind == EdgeKind::legacy_barrier && run_.is_legacy(edge.from);
      Index from = is_barrier ? planned(edge.from).barrier : planned(edge.from).in_stream;
      // An event that has left the legacy stream no longer stands for every stream's work.
      const Planned other = planned(edge.from);
      if (edge.kind == EdgeKind::event_wait && other.barrier != other.in_stream) from = other.own;
      link(from, to, latency);
      if (edge.kind != EdgeKind::legacy_barrier && edge.kind != EdgeKind::event_wait) continue;
      const Index joined = add_point();
      link(from, joined);
      Index& crossing = crossings_.try_emplace(run_.items[node].stream, kNone).first->second;
      link(std::exchange(crossing, joined), joined);
    }
  }

  /// Places a node that a cure takes out of the legacy stream, and returns the barrier that is
  /// left. A kernel that shares no data with another stream goes to one new stream, with its
  /// thread's others.
  Index follow_earlier_legacy_work(Node node, Index own) {
    const std::span<const Node> inputs = evidence_.needs.of_node[node];
    const bool keeps_order = run_.items[node].lane == Lane::kernel &&
                             std::all_of(inputs.begin(), inputs.end(),
                                         [&](Node input) { return run_.is_legacy(input); });
    if (keeps_order) {
      const Index thread = run_.thread_of(node);
      link(std::exchange(moved_kernels_.try_emplace(thread, kNone).first->second, own), own,
           kHandOver);
    }
    for (const Edge& edge : run_.ordering.predecessors(node)) {
      if (edge.kind != EdgeKind::stream_order && edge.kind != EdgeKind::graph) continue;
      link(planned(edge.from).barrier, own);
      return planned(edge.from).barrier;
    }
    return kNone;
  }

  const Evidence& evidence_;
  const Run& run_;
  const Cures& cures_;
  Plan plan_;
  Node first_node_;
  std::vector<Planned> planned_;
  double pinned_rate_;
  Index origin_;
  std::map<Index, Index> moved_kernels_;           ///< The last of each thread.
  std::map<Index, Return> returns_;                ///< The last of each thread.
  std::map<Index, std::vector<Index>> unawaited_;  ///< By context: since its last device-wide wait.
  std::unordered_map<Index, Index> loads_;         ///< By step: the point that the load waits for.
  std::unordered_map<Index, Index> crossings_;  ///< By stream: all that it has awaited of others.
};

}  // namespace

Timing what_if(const Evidence& evidence, const Cures& cures) {
  return simulate(evidence.run, evidence.workload, Planner(evidence, cures).plan());
}

}  // namespace overlap::analysis
