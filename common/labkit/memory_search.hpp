/// @file
/// Seeing what the exercise keeps, in whatever kind of memory it has chosen.
#pragma once

#include <cstdint>

/// Only the virtual GPU defines this.
extern "C" [[gnu::weak]] bool overlap_is_in_memory(std::uint32_t word);

namespace labkit {

/// Whether `word` is now anywhere in the program's device, pinned or managed memory, `__device__`
/// variables included. Wait for the device first. Only the virtual GPU can tell: on a real one, it
/// is false.
inline bool is_in_memory(std::uint32_t word) {
  return overlap_is_in_memory != nullptr && overlap_is_in_memory(word);
}

}  // namespace labkit
