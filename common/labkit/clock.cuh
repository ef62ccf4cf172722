/// @file
/// The GPU's wall clock, for kernels that must last a set time.
#pragma once

namespace labkit {

/// A time or a duration on the GPU's wall clock.
using Nanoseconds = unsigned long long;

inline constexpr Nanoseconds kMicrosecond = 1000;     ///< In nanoseconds.
inline constexpr Nanoseconds kMillisecond = 1000000;  ///< In nanoseconds.

/// The time, the same on every SM. It steps by 32 ns on an H100, and by about 1 us on older cards.
__device__ inline Nanoseconds now() {
  Nanoseconds time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
  return time;
}

/// Holds the calling thread, and so its block's place on the SM, until the clock reads `deadline`.
__device__ inline void wait_until(Nanoseconds deadline) {
  while (now() < deadline) {
  }
}

}  // namespace labkit
