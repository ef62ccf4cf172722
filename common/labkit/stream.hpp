/// @file
/// Owners of streams and events.
#pragma once

#include "labkit/error.hpp"
#include "labkit/owner.hpp"

namespace labkit {

/// A stream that is destroyed with its owner. Work already in it still runs.
class Stream : public Owner<cudaStream_t> {
 public:
  /// Takes the arguments of `cudaStreamCreateWithPriority`: a lower number is more urgent.
  explicit Stream(unsigned flags = cudaStreamDefault, int priority = 0)
      : Owner([](cudaStream_t stream) { cudaStreamDestroy(stream); }) {
    CUDA_CHECK(cudaStreamCreateWithPriority(slot(), flags, priority));
  }
};

/// An event that is destroyed with its owner.
class Event : public Owner<cudaEvent_t> {
 public:
  /// Takes the flags of `cudaEventCreateWithFlags`.
  explicit Event(unsigned flags = cudaEventDefault)
      : Owner([](cudaEvent_t event) { cudaEventDestroy(event); }) {
    CUDA_CHECK(cudaEventCreateWithFlags(slot(), flags));
  }
};

}  // namespace labkit
