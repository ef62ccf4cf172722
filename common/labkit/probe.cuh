/// @file
/// Where and when each block of a kernel ran.
#pragma once

#include "labkit/block_record.hpp"
#include "labkit/clock.cuh"

namespace labkit {

/// Declare one at the top of a kernel. It fills the block's record when its first thread leaves.
///
///     __global__ void kernel(labkit::BlockRecord* records) {
///       labkit::BlockProbe probe(records);
///       ...
///     }
class BlockProbe {
 public:
  /// `records` has one element for each block of the grid, or is null to record nothing.
  __device__ explicit BlockProbe(BlockRecord* records) : records_(records), start_(now()) {}

  BlockProbe(const BlockProbe&) = delete;
  BlockProbe& operator=(const BlockProbe&) = delete;

  __device__ ~BlockProbe() {
    if (!records_ || threadIdx.x != 0 || threadIdx.y != 0 || threadIdx.z != 0) return;
    unsigned sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    records_[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] = {sm, start_, now()};
  }

  /// When the calling thread began.
  __device__ Nanoseconds start() const { return start_; }

 private:
  BlockRecord* records_;
  Nanoseconds start_;
};

}  // namespace labkit
