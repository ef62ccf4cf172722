/// @file
/// What a program holds and has launched, by which a harness can choose the inputs that try an
/// exercise hardest. Only the virtual GPU can tell: on a real one, each of these is 0.
#pragma once

#include <cstddef>
#include <cstdint>

// Only the virtual GPU defines these.
extern "C" [[gnu::weak]] std::size_t overlap_allocated_bytes();
extern "C" [[gnu::weak]] std::uint64_t overlap_launched_blocks();

namespace labkit {

/// All the device, pinned and managed memory that the program has now, `__device__` variables
/// included.
inline std::size_t allocated_bytes() {
  return overlap_allocated_bytes != nullptr ? overlap_allocated_bytes() : 0;
}

/// On the present device so far. Each takes the virtual GPU a microsecond or more of real time,
/// even if it does nothing.
inline std::uint64_t launched_blocks() {
  return overlap_launched_blocks != nullptr ? overlap_launched_blocks() : 0;
}

}  // namespace labkit
