#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace overlap::ptx {

/// A line of CUDA source. Inlined toolkit code counts as the user's line that called it.
struct SourceLine {
  std::string file;  ///< Empty without -lineinfo.
  int line = 0;
  bool in_library = false;  ///< No line of the user's is known, as inside a Thrust kernel.
};

/// The bounds of one allocation. A device address is the host address of the same bytes.
struct Region {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;  ///< Equal to `begin` if there is no such allocation.
  bool on_host = false;   ///< Mapped host memory, which is reached over the link.
};

/// The `flag_` kinds are volatile, relaxed, acquire and release loads and stores. An atomic that
/// can wait or lock is reported as `flag_read` too.
enum class AccessKind : std::uint8_t { read, write, atomic, flag_read, flag_write };

/// `count` runs of `bytes` bytes, whose starts lie `stride` apart, all in one allocation.
struct Access {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint64_t stride = 0;  ///< More than `bytes`, unless `count` is 1.
  std::uint64_t count = 1;
  AccessKind kind = AccessKind::read;
  const SourceLine* source = nullptr;  ///< Never null; lives as long as the Module.
};

/// Global memory as one grid sees it.
class Memory {
 public:
  virtual ~Memory() = default;

  /// The allocation that holds `address`. The grid remembers the answer until it is next flushed.
  virtual Region resolve(std::uint64_t address) = 0;

  /// Receives exactly the bytes touched since the last call. Accesses may overlap and repeat.
  virtual void touch(std::span<const Access> accesses) = 0;
};

}  // namespace overlap::ptx
