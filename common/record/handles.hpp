#pragma once

#include <cuda.h>

#include <atomic>
#include <utility>

#include "record/recording.hpp"
#include "record/shared_map.hpp"

namespace overlap::record {

/// Numbers the driver's contexts, streams and events as the trace does. Thread-safe.
class Handles {
 public:
  explicit Handles(Recording& recording) : recording_(recording) {}

  /// The first context also decides the trace's Device.
  Index context(CUcontext context);
  void add_green_context(CUgreenCtx green, CUdevice device);
  static CUcontext as_context(CUgreenCtx green);

  /// Takes CU_STREAM_LEGACY and CU_STREAM_PER_THREAD as those of the current context, but not 0.
  Index stream(CUstream stream, const Call& call);
  Index legacy_stream(CUcontext context, const Call& call);
  void add_stream(CUstream stream, CUcontext context, const Call& call);
  void forget(CUstream stream);

  /// kNone for an event that a graph records, which the trace cannot follow.
  Index event(CUevent event);
  void lose_track_of(CUevent event) { events_.set(event, kNone); }
  void forget(CUevent event) { events_.erase(event); }

 private:
  Index context_on(CUdevice device, CUcontext context);

  Recording& recording_;
  std::atomic<bool> has_device_ = false;
  SharedMap<CUcontext, Index> contexts_;
  SharedMap<CUstream, Index> streams_;
  SharedMap<std::pair<CUcontext, Index>, Index>
      default_streams_;  ///< The legacy one has no thread.
  SharedMap<CUevent, Index> events_;
};

}  // namespace overlap::record
