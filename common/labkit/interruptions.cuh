/// @file
/// Telling a GPU that is shared with another process from one that is not.
#pragma once

#include "labkit/buffer.hpp"
#include "labkit/clock.cuh"

namespace labkit {

/// @cond
namespace detail {

template <typename Count>
__global__ void watch_clock(Count* jumps, Nanoseconds duration, Nanoseconds least_jump) {
  Count seen = 0;
  Nanoseconds last = now();
  for (const Nanoseconds end = last + duration; last < end;) {
    const Nanoseconds time = now();
    if (time - last > least_jump) ++seen;
    last = time;
  }
  *jumps = seen;
}

}  // namespace detail
/// @endcond

/// Processes take turns on a GPU, in slices of a millisecond or two. A kernel that does nothing
/// but read the clock sees each of the others' turns as a jump.
class InterruptionWatch {
 public:
  /// Watches for 5 ms, and returns the number of jumps. Waits for the device.
  int count() {
    detail::watch_clock<int><<<1, 1>>>(jumps_, 5 * kMillisecond, 200 * kMicrosecond);
    CUDA_CHECK(cudaDeviceSynchronize());
    return *jumps_;
  }

 private:
  Buffer<int> jumps_{1, Memory::pinned};
};

}  // namespace labkit
