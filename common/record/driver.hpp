#pragma once

#include <cuda.h>

#include <cstddef>
#include <vector>

#include "trace/device.hpp"

namespace overlap::record {

/// A function of the driver that the program has loaded. The recorder does not link the driver, so
/// that it builds where there is none.
void* driver_symbol(const char* name);

// Expands `function` first, as cuda.h renames many to their current version.
#define OVERLAP_DRIVER(function) OVERLAP_DRIVER_SYMBOL(function)
#define OVERLAP_DRIVER_SYMBOL(symbol)                                     \
  ([] {                                                                   \
    static void* const found = ::overlap::record::driver_symbol(#symbol); \
    return reinterpret_cast<decltype(&(symbol))>(found);                  \
  }())

Device describe_device(CUdevice device);
CUcontext current_context();
CUcontext primary_context(CUdevice device);
bool is_capturing(CUstream stream);
/// Whether CUDA knows the address as pinned or managed memory.
bool is_host_memory(CUdeviceptr address);

/// The bytes of each parameter of a function, or of a CUkernel that is launched as one.
std::vector<std::size_t> parameter_sizes(CUfunction function);

}  // namespace overlap::record
