#pragma once

#include <optional>
#include <set>
#include <vector>

#include "analysis/finding.hpp"
#include "analysis/lists.hpp"
#include "analysis/quantities.hpp"
#include "analysis/window.hpp"
#include "ordering/ordering.hpp"

namespace overlap::analysis {

/// Delays this short are the usual latencies, or the skew between the host's clock and the GPU's.
inline constexpr Nanoseconds kSlack = 10 * kMicrosecond;

/// The part of the machine that an operation keeps busy.
enum class Lane : std::uint8_t { none, kernel, upload, download, device_copy, host_function };
inline constexpr std::size_t kLaneCount = 6;

/// A node of the Ordering, as it ran: an operation, or a marker such as an event record.
struct Item {
  Index step = kNone;
  Index operation = kNone;
  Index stream = kNone;
  Lane lane = Lane::none;
  Nanoseconds issued = 0;
  Nanoseconds follows = 0;  ///< When the last of its predecessors ended, or its call began.
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Node latest = kNone;       ///< The operation that it ended with: itself, unless it is a marker.
  Node queue_ahead = kNone;  ///< Another stream's node, which held it up in a hardware queue.
  Index load = kNone;        ///< The step whose loading of code it had to wait for.

  Nanoseconds ready() const { return issued > follows ? issued : follows; }
  Nanoseconds duration() const { return end - start; }
};

/// A call on the host, as it ran.
struct Step {
  Index call = kNone;
  Node first_node = 0;  ///< It issued the nodes from here up to `end_node`.
  Node end_node = 0;
  Index context = 0;  ///< Never a green one.
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Nanoseconds gap = 0;        ///< The host's own time since the thread's previous call.
  std::optional<Cause> wait;  ///< Why it waits for the device, if it does.
  bool awaits_all = false;    ///< For all earlier work of its context, not for Run::awaited.
  bool holds_host = true;     ///< A load may hold only the device's later work.
  Node latest = kNone;        ///< The last to end of the operations awaited.
};

/// The calls of one window, with what ordered them and when each thing happened. Whatever had not
/// happened when the program ended is put at the last time that the trace mentions.
struct Run {
  Run(const Trace& whole, Window window);

  const Call& call_of(Index step) const { return trace.calls[steps[step].call]; }
  const Operation& operation_of(Node node) const { return trace.operations[items[node].operation]; }
  Index site_of(Node node) const { return call_of(items[node].step).site; }
  Index thread_of(Node node) const { return call_of(items[node].step).thread; }
  bool is_legacy(Node node) const {
    return trace.streams[items[node].stream].kind == StreamKind::legacy;
  }
  bool is_blocking_launch(Index step) const {
    return steps[step].wait == Cause::host_sync && call_of(step).kind == CallKind::enqueue;
  }
  /// The same for operations on the same buffers in any order, as when a loop swaps two. 0 for
  /// none.
  std::uint64_t data_of(Node node) const;
  Index context_of(Index stream) const;
  /// The context whose time slice the stream's work shares.
  Index root_context_of(Index stream) const;
  /// When the operations that the step awaited had ended, or else when it began.
  Nanoseconds woke(const Step& step) const;

  const Trace& trace;
  Ordering ordering;
  std::vector<Step> steps;
  std::vector<Item> items;
  Lists<Node> awaited;                 ///< By step.
  std::vector<Node> node_of;           ///< By operation; kNone outside the window.
  std::set<Index> contending_threads;  ///< Those whose work met another's in the legacy stream.
  std::size_t streams_used = 0;        ///< By operations.
  Nanoseconds span = 0;                ///< From the first operation's start to the last one's end.
};

/// One number for all the sites on one line, however the program reached it.
std::vector<Index> lines_of_sites(const Trace& trace);
bool is_explicit_wait(CallKind kind);
bool is_pageable_copy(const Operation& operation);

}  // namespace overlap::analysis
