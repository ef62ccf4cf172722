#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "trace/trace.hpp"
#include "vgpu/tracking/byte_set.hpp"

namespace overlap::vgpu {

enum class Touch : std::uint8_t {
  poll,  ///< A volatile or atomic load. An atomic that waits or locks is this and `atomic` too.
  read,
  atomic,  ///< An atomic update, or a volatile or atomic store.
  write,
};

/// The bytes that one line touched in one way.
struct Touched {
  Touch touch = Touch::read;
  Index site = kNone;
  std::vector<ByteMask> runs;
  bool frees = false;  ///< The host gives the bytes up, which counts as writing them.
};

/// Gathers the bytes that an operation or a host thread touches, until the Tracker takes them.
class Footprint {
 public:
  /// `site` is the line inside the kernel, or kNone for a copy or a set.
  void add(Touch touch, Index site, std::uint64_t address, std::uint64_t bytes) {
    bytes_of(touch, site).add(address, bytes);
  }

  /// Adds `count` pieces of `bytes` each, whose starts are `stride` apart.
  void add(Touch touch, Index site, std::uint64_t address, std::uint64_t bytes, std::int64_t stride,
           std::uint64_t count);

  /// Adds the units whose bits are set, as ByteMask takes them. Some must be.
  void add_scattered(Touch touch, Index site, std::uint64_t address, std::uint64_t unit_bytes,
                     std::span<const std::uint64_t> words) {
    bytes_of(touch, site).add({address, unit_bytes, {words.begin(), words.end()}});
  }

  /// For adding many pieces with one look-up. It lasts until take().
  ByteSet& bytes_of(Touch touch, Index site) {
    const std::uint64_t key = std::uint64_t{static_cast<std::uint8_t>(touch)} << 32 | site;
    auto& recent = recent_[(site * 4 + static_cast<Index>(touch)) % recent_.size()];
    if (recent.second == nullptr || recent.first != key) recent = {key, &sets_[key]};
    return *recent.second;
  }

  bool empty() const { return sets_.empty(); }

  /// Empties the footprint. Polls come first and writes last.
  std::vector<Touched> take();

 private:
  std::map<std::uint64_t, ByteSet> sets_;
  std::array<std::pair<std::uint64_t, ByteSet*>, 64> recent_{};
};

}  // namespace overlap::vgpu
