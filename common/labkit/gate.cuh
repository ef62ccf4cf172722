/// @file
/// Holding a stream until the host has queued everything behind it.
#pragma once

#include "labkit/buffer.hpp"
#include "labkit/clock.cuh"

namespace labkit {

/// @cond
namespace detail {

// A template, so that several translation units can include it.
template <typename Flag>
__global__ void gate(const volatile Flag* open, Flag* expired, Nanoseconds limit) {
  const Nanoseconds deadline = now() + limit;
  while (!*open) {
    if (now() > deadline) {
      *expired = 1;
      return;
    }
  }
}

}  // namespace detail
/// @endcond

/// A one-thread kernel that waits for the host's word. It gives up after a time limit, because a
/// host that waits for the GPU before opening the gate would otherwise hang.
class Gate {
 public:
  /// Holds later work in `stream`. The gate's previous use must have finished.
  void close(cudaStream_t stream, Nanoseconds limit = 1000 * kMillisecond) {
    flags_[kOpen] = flags_[kExpired] = 0;
    detail::gate<int><<<1, 1, 0, stream>>>(flags_ + kOpen, flags_ + kExpired, limit);
    CUDA_CHECK(cudaGetLastError());
  }

  /// Lets the stream go on.
  void open() { *static_cast<volatile int*>(flags_ + kOpen) = 1; }

  /// Whether the gate gave up waiting. Ask once the stream has finished.
  bool expired() const { return flags_[kExpired] != 0; }

 private:
  static constexpr int kOpen = 0;
  static constexpr int kExpired = 1;
  Buffer<int> flags_{2, Memory::pinned};
};

}  // namespace labkit
