#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ordering/ordering.hpp"
#include "trace/trace.hpp"
#include "vgpu/tracking/footprint.hpp"
#include "vgpu/tracking/issued_operation.hpp"
#include "vgpu/tracking/regions.hpp"

namespace overlap::vgpu {

class KernelTracker;
struct KernelTraits;
struct OperationRace;

/// A volatile or atomic access by the host.
struct HostFlagAccess {
  Touch touch = Touch::volatile_read;
  Index site = kNone;
  ByteRange word;
  bool orders = true;      ///< It acquires or releases, as all but a relaxed atomic do.
  bool is_update = false;  ///< The write of a read-modify-write.
};

/// Finds races, forbidden accesses to managed memory and true dependencies among operations and the
/// host. It goes by the bytes that were touched, CUDA's guarantees and the flags that were seen,
/// and never by time. README.md in this folder says how.
///
/// Bytes must be reported in an order in which they could have been touched: an operation's after
/// those of its predecessors, and before a wait for it returns.
class Tracker {
 public:
  Tracker(Ordering& ordering, TrackerReports& reports, bool concurrent_managed_access,
          const TrackingLimits& limits = {});
  ~Tracker();

  /// @name Memory
  /// @{
  /// Device, pinned (or registered) or managed memory. Managed memory starts attached globally.
  void add_memory(ByteRange range, MemoryKind kind, Index site = kNone);
  /// Forgets an allocation and all that touched it, so that its addresses can be used again.
  void remove_memory(ByteRange range);
  /// Attaches the managed allocation that holds `address`.
  void attach(std::uint64_t address, const Attached& attached);
  /// Whether a copy or set that is about to be issued may use managed memory from the device. If
  /// not, that is reported, and the call must fail.
  bool admit_transfer(const IssuedOperation& transfer, Index stream, Touch touch,
                      std::uint64_t managed, Nanoseconds time);
  /// Call on issuing a copy or set that has managed memory on either side.
  void note_managed_transfer(Node node, std::uint64_t managed);
  /// @}

  /// @name Operations
  /// @{
  /// Call when an operation is issued, before anything else about its node.
  void issue(const IssuedOperation& operation);
  /// Call next for a programmatic dependent launch. Of these direct predecessors, returns those
  /// that are kernels. It may start before they end. `thread` is kNone if the device issues it.
  std::vector<Node> allow_early_start(Index thread, Node kernel, std::vector<Node> primaries);
  /// Call on issuing any copy into pageable memory, or one out of it that is not staged. Its access
  /// is recorded when it runs, as usual.
  void watch_pageable(Node node, ByteRange range);
  /// Call on issuing a copy out of pageable memory, and leave the source out of its footprint.
  void stage_pageable(Node node, ByteRange source, Nanoseconds time);
  /// For a kernel that uses flags or waits for a primary, when it starts to run.
  std::unique_ptr<KernelTracker> start_kernel(Node node, const KernelTraits& traits);
  /// Call when an operation starts, with kNever for `end`, and again before its last accesses.
  void note_times(Node node, Nanoseconds start, Nanoseconds end);
  /// Takes accesses that only the operation's end publishes.
  void record(Node node, Footprint& footprint, Nanoseconds time);
  /// For Operation::overwritten. Call just before finish().
  std::vector<Index> overwritten_by(Node node) const;
  /// Call when an operation ends. Returns the value for Operation::conflicts.
  std::vector<Index> finish(Node node);
  /// For Operation::saw_flag.
  bool has_seen_flag(Node node) const;
  bool has_seen_host_flag(Node node) const;
  /// @}

  /// @name Launches from the device
  /// A child needs no finish(). Its dependencies count as those of the host's kernel.
  /// @{
  /// Takes the site and name of a child that may now run, and gives its node.
  Node issue_child(Node parent, IssuedOperation child, Clock past);
  /// All that a kernel whose blocks have ended has done or come after, but for its children.
  Clock end_of(Node kernel);
  /// Call before finish(): whatever follows the host's kernel follows its descendants too.
  void add_children(Node kernel, Clock descendants);
  /// @}

  /// @name The host
  /// @{
  const Regions& regions() const;
  /// Takes what a thread has touched since it last called CUDA or met another thread.
  void record_host(Index thread, const Touched& touched, Nanoseconds time);
  /// Call at the very time of the access, with the thread's earlier ones recorded.
  void record_host_flag(Index thread, const HostFlagAccess& access, Nanoseconds time);
  /// As Ordering::reaches, but also through flags and the work of host functions.
  bool reaches(Point point, const Moment& later) const;
  /// For a race between two threads in memory that is not tracked here. See Faults::thread_race.
  void report_thread_race(const OperationRace& race, bool is_folded);
  /// Whether anyone has read this word as a flag.
  bool is_polled(std::uint64_t address) const;
  /// A fence, which makes the thread's relaxed atomics order. Every CUDA call is one.
  void fence_host(Index thread);
  /// In between, what the thread touches belongs to the host function's node.
  void begin_host_function(Index thread, Node node);
  void end_host_function(Index thread);
  /// Null if the thread is an ordinary one.
  const IssuedOperation* host_function_of(Index thread) const;
  /// @}

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace overlap::vgpu
