/// @file
/// The host's clock, without the build time of `<chrono>`.
#pragma once

#include <ctime>

namespace labkit {

/// Milliseconds on a clock that never goes back. Only differences mean anything.
inline double host_ms() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) * 1e-6;
}

/// Keeps the calling thread busy until host_ms() reads `deadline_ms`. Sleeping is less exact.
inline void spin_until(double deadline_ms) {
  while (host_ms() < deadline_ms) {
  }
}

}  // namespace labkit
