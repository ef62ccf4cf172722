#pragma once

#include <array>
#include <bitset>
#include <random>
#include <vector>

#include "ordering/ordering.hpp"

namespace overlap {

/// Makes random calls on an Ordering, and works out the same guarantees the slow and obvious way:
/// each step keeps the whole set of steps before it.
class RandomCalls {
 public:
  static constexpr Index kThreads = 3;
  using Steps = std::bitset<512>;

  RandomCalls(Ordering& ordering, std::mt19937& random, Index streams)
      : ordering_(ordering), random_(random) {
    for (const Index parent : {kNone, kNone, Index{0}}) ordering_.add_context({.parent = parent});
    for (Index number = 0; number < streams; ++number) {
      const auto kind = pick(2) == 0 ? StreamKind::blocking : StreamKind::non_blocking;
      streams_.push_back(number < 2 ? Stream{StreamKind::legacy, 0, number}
                                    : Stream{kind, 0, pick(4) == 0 ? pick(3) : 0});
      ordering_.add_stream(streams_.back());
    }
    in_stream_.resize(streams);
  }

  Index pick(std::size_t choices) { return random_() % choices; }

  /// Returns the nodes that it made that can stand for operations.
  std::vector<Node> call(Index thread) {
    const Index stream = pick(streams_.size());
    const Index event = pick(records_.size());
    switch (pick(14)) {
      case 0:
      case 1:
        records_[event] = issued(ordering_.record_event(thread, stream, event), thread);
        break;
      case 2:
      case 3: issued(ordering_.wait_event(thread, stream, event), thread, records_[event]); break;
      case 4: wait(thread, ordering_.awaited_by_event_sync(event), records_[event]); break;
      case 5: wait(thread, ordering_.awaited_by_stream_sync(stream), before_sync(stream)); break;
      case 6: sync_device(thread, pick(3)); break;
      case 7:
        ordering_.release(thread, lock_);
        before_lock_ |= known_[thread];
        break;
      case 8:
        ordering_.acquire(thread, lock_);
        known_[thread] |= before_lock_;
        break;
      case 9: return launch_graph(thread, stream);
      default: {
        const Node node = ordering_.enqueue(thread, stream);
        issued(node, thread);
        return {node};
      }
    }
    return {};
  }

  /// Adds a step on the host, such as a memory access.
  Index host_step(Index thread) {
    known_[thread] = add_step(known_[thread]);
    return static_cast<Index>(up_to_.size() - 1);
  }

  Index step_of(Node node) const { return steps_of_nodes_[node]; }
  bool is_before(Index earlier, Index later) const {
    return earlier != later && up_to_[later][earlier];
  }
  bool is_known(Index step, Index thread) const { return known_[thread][step]; }

 private:
  Steps add_step(Steps before) {
    before.set(up_to_.size());
    up_to_.push_back(before);
    return before;
  }

  Steps behind_barriers(Index stream, bool counts_legacy) const {
    Steps before = in_stream_[stream];
    for (Index other = 0; other < streams_.size(); ++other) {
      const StreamKind mine = streams_[stream].kind;
      const StreamKind theirs = streams_[other].kind;
      if (streams_[other].context != streams_[stream].context) continue;
      if ((mine == StreamKind::legacy && theirs == StreamKind::blocking) ||
          (counts_legacy && mine == StreamKind::blocking && theirs == StreamKind::legacy)) {
        before |= in_stream_[other];
      }
    }
    return before;
  }
  Steps before_sync(Index stream) const { return behind_barriers(stream, false); }

  Steps add_node(const Steps& before) {
    steps_of_nodes_.push_back(up_to_.size());
    return add_step(before);
  }

  Steps issued(Node node, Index thread, const Steps& also = {}) {
    const Index stream = ordering_.stream_of(node);
    return in_stream_[stream] = add_node(behind_barriers(stream, true) | known_[thread] | also);
  }

  void wait(Index thread, const std::vector<Node>& nodes, const Steps& finished) {
    ordering_.observe(thread, nodes);
    known_[thread] |= finished;
  }

  void sync_device(Index thread, Index context) {
    Steps finished;
    for (Index stream = 0; stream < streams_.size(); ++stream) {
      const Index its = streams_[stream].context;
      if (its == context || (its == 2 && context == 0)) finished |= in_stream_[stream];
    }
    wait(thread, ordering_.awaited_by_device_sync(thread, context), finished);
  }

  std::vector<Node> launch_graph(Index thread, Index stream) {
    const Steps opening = issued(ordering_.begin_graph(thread, stream), thread);
    Steps all = opening;
    std::vector<Node> nodes;
    for (Index left = pick(5); left > 0; --left) {
      std::vector<Node> dependencies;
      Steps before = opening;
      for (const Node node : nodes) {
        if (pick(2) == 0) continue;
        dependencies.push_back(node);
        before |= up_to_[step_of(node)];
      }
      nodes.push_back(ordering_.add_graph_node(dependencies));
      all |= add_node(before);
    }
    issued(ordering_.end_graph(), thread, all);
    return nodes;
  }

  Ordering& ordering_;
  std::mt19937& random_;
  std::vector<Stream> streams_;
  std::vector<Steps> up_to_;
  std::vector<Index> steps_of_nodes_;
  std::vector<Steps> in_stream_;
  std::array<Steps, 3> records_;
  std::array<Steps, kThreads> known_;
  Moment lock_;
  Steps before_lock_;
};

}  // namespace overlap
