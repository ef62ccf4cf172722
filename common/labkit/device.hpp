/// @file
/// Asking the device, so that no size is taken from one particular card.
#pragma once

#include "labkit/error.hpp"

namespace labkit {

/// One attribute of the current device.
inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

/// The number of streaming multiprocessors.
inline int sm_count() { return device_attribute(cudaDevAttrMultiProcessorCount); }

/// The most threads that one SM holds at a time.
inline int threads_per_sm() { return device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor); }

/// The number of blocks that cover `elements` with one thread each.
constexpr int blocks_for(long long elements, int threads_per_block) {
  return static_cast<int>((elements + threads_per_block - 1) / threads_per_block);
}

}  // namespace labkit
