/// @file
/// What labkit::BlockProbe notes, as plain data that host code can read without CUDA.
#pragma once

namespace labkit {

/// One block's stay on an SM.
struct BlockRecord {
  unsigned long long sm;     ///< The SM's number. CUDA does not promise that these have no gaps.
  unsigned long long start;  ///< In nanoseconds, on the GPU's wall clock.
  unsigned long long end;    ///< On the same clock.
};

}  // namespace labkit
