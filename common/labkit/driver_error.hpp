/// @file
/// Lets CUDA_CHECK take calls of the driver API too. Link with `-lcuda`.
#pragma once

#include <cuda.h>

#include "labkit/error.hpp"

namespace labkit {

/// What CUDA_CHECK does with a status of the driver API.
inline void check(CUresult status, const char* call, const char* file, int line) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* meaning = nullptr;
  cuGetErrorName(status, &name);
  cuGetErrorString(status, &meaning);
  throw CudaError(name ? name : "no name", meaning ? meaning : "unknown error", call, file, line);
}

}  // namespace labkit
