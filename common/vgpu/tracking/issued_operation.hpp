#pragma once

#include <cstdint>
#include <string_view>

#include "ordering/ordering.hpp"
#include "trace/trace.hpp"

namespace overlap::vgpu {

/// An operation, with what the Tracker needs to name it in a Fault.
struct IssuedOperation {
  Node node = kNone;
  Index index = kNone;  ///< In Trace::operations.
  OperationKind kind = OperationKind::kernel;
  Index site = kNone;     ///< Of the call that issued it.
  std::string_view name;  ///< The kernel's or the call's. It must outlive the Tracker.
  /// For a kernel that another launched. `index` is then that of its family's operation.
  const IssuedOperation* parent = nullptr;
  Node family = kNone;
  /// As far as it has run. Only to tell whether a race showed, and never whether there is one.
  Nanoseconds start = kNever;
  Nanoseconds end = kNever;
  Index device = 0;  ///< The Tracker sets it.
  /// It counts as writing its bytes, so that their users depend on it, but it races with nothing.
  bool is_prefetch = false;

  /// The node that the host issued: its own, or that of the kernel that it descends from.
  Node host_node() const { return parent != nullptr ? family : node; }
};

/// Which streams may use a managed allocation on the device: all, none, or one.
enum class Attachment : std::uint8_t { global, host, stream };
/// Whether the program asked for an attachment, or it came back when a stream was destroyed.
enum class AttachedBy : std::uint8_t { request, destroyed_stream };

/// What one call makes of a managed allocation.
struct Attached {
  Attachment attachment = Attachment::global;
  /// It holds once this has run, or at once for kNone. Attachment::stream means the node's stream.
  Node node = kNone;
  AttachedBy by = AttachedBy::request;
  Index site = kNone;  ///< Of that call.
};

/// Where the Tracker's results go.
class TrackerReports {
 public:
  virtual ~TrackerReports() = default;
  virtual void report(const Fault& fault) = 0;
  virtual void report(const HostAccess& access) = 0;
};

/// What bounds the Tracker's memory. Past a limit it may be unable to tell whether two accesses
/// race, and then reports FaultKind::unjudged. It never calls them ordered.
struct TrackingLimits {
  std::size_t history_bytes = std::size_t{128} << 20;  ///< See ShadowMemory.
  std::size_t flag_pages = 8192;                       ///< See FlagTable. Each takes 8 KiB.
  /// For one launch's ReleaseLog, and again for those of all ended launches. Most take 32 bytes.
  std::size_t log_entries = std::size_t{1} << 20;
};

}  // namespace overlap::vgpu
