#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "trace/trace.hpp"

namespace overlap::record {

/// The memory that kernels can reach, which tells a pointer argument from a number. Thread-safe.
class Allocations {
 public:
  void add(ByteRange range);
  void remove(std::uint64_t address);

  /// Appends each word of a kernel's argument that points into an allocation, or just past one.
  void find_pointers(std::span<const std::byte> argument, std::vector<ByteRange>& found) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> ends_;  ///< By start.
};

/// Sorts ranges and drops repeats. Beyond `most` it joins the nearest neighbours, which can add a
/// dependency but never hides one.
void condense(std::vector<ByteRange>& ranges, std::size_t most);

}  // namespace overlap::record
