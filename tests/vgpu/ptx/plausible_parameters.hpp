#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "vgpu/ptx/module.hpp"

namespace overlap::ptx {

/// A pointer for each parameter that could hold one, and a small number for the rest.
inline std::vector<std::byte> plausible_parameters(const Kernel& kernel, const void* buffer) {
  std::vector<std::byte> bytes(kernel.parameter_bytes);
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.bytes > 0) bytes[parameter.offset] = std::byte{3};
    for (std::size_t at = 0; at + sizeof buffer <= parameter.bytes; at += sizeof buffer) {
      std::memcpy(&bytes[parameter.offset + at], &buffer, sizeof buffer);
    }
  }
  return bytes;
}

}  // namespace overlap::ptx
