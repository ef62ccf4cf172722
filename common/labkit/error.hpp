/// @file
/// CUDA errors that say where they happened.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdio>
#include <exception>

/// Throws labkit::CudaError, with the file and line, unless a CUDA call succeeds.
/// For calls of the driver API, include labkit/driver_error.hpp.
#define CUDA_CHECK(...) ::labkit::check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

/// Timing and checking for CUDA programs. Header-only, and needs nothing but the CUDA Toolkit.
namespace labkit {

/// A failed CUDA call. It keeps its own text, as `<string>` would slow every exercise's build.
class CudaError : public std::exception {
 public:
  /// Reads "file:line: call failed: meaning (name)".
  CudaError(const char* name, const char* meaning, const char* call, const char* file, int line) {
    std::snprintf(text_, sizeof text_, "%s:%d: %s failed: %s (%s)", file, line, call, meaning,
                  name);
  }

  /// The whole message.
  const char* what() const noexcept override { return text_; }

 private:
  char text_[1024];
};

/// What CUDA_CHECK does with a status of the runtime API.
inline void check(cudaError_t status, const char* call, const char* file, int line) {
  if (status == cudaSuccess) return;
  throw CudaError(cudaGetErrorName(status), cudaGetErrorString(status), call, file, line);
}

}  // namespace labkit
