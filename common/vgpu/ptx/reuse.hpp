#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace overlap::ptx {

inline constexpr std::uint64_t kSectorBytes = 32;
inline constexpr std::uint64_t kCacheLineBytes = 128;

/// Sectors by where they come from. Those that the SM still holds are not counted.
struct Traffic {
  std::uint64_t device = 0;
  std::uint64_t cached = 0;
};

enum class Use : std::uint8_t {
  read,
  read_past_sm,  ///< A flag or an atomic, which the SM's own cache never serves.
  write,
};

/// Tells a grid's first use of a sector from a later one, by one direct-mapped table as large as
/// the L2 cache. A sector that the same block used a moment ago counts as still in its SM.
class ReuseTable {
 public:
  explicit ReuseTable(std::uint64_t cache_bytes);

  /// What to add to an allocation's addresses to get its positions. Allocations are laid end to
  /// end, so that the result does not depend on where the host put them.
  std::uint64_t place(std::uint64_t begin, std::uint64_t end);

  /// A block starts or resumes, with nothing in its SM.
  void change_block() { block_start_ = fills_; }

  static constexpr std::uint64_t kLineBytes = 32 * kSectorBytes;

  /// Touches those sectors of one line whose bits are set.
  [[gnu::always_inline]] void touch_line(std::uint64_t index, std::uint32_t sectors, Use use,
                                         Traffic& traffic) {
    Line& line = line_at(index);
    const std::uint32_t tag = tag_of(index);
    const std::uint32_t kept = line.tag == tag ? ~0U : 0;
    const std::uint32_t present = line.present & kept;
    const std::uint32_t written = line.written & kept;
    const std::uint32_t fresh = std::popcount(sectors & ~(use == Use::write ? written : present));
    const bool in_sm = (use == Use::read) & is_in_sm(line);
    const std::uint32_t fetched = in_sm ? fresh : std::popcount(sectors);
    traffic.device += fresh;
    traffic.cached += fetched - fresh;
    line = {tag, present | sectors, use == Use::write ? written | sectors : written,
            fetched != 0 ? fills_ : line.last_fill};
    fills_ += fetched;
  }

  /// The same, for those who most often find them all in the SM.
  [[gnu::always_inline]] void touch_again(std::uint64_t index, std::uint32_t sectors, Use use,
                                          Traffic& traffic) {
    const Line& line = line_at(index);
    if (use != Use::read || line.tag != tag_of(index) || (sectors & ~line.present) != 0 ||
        !is_in_sm(line)) {
      touch_line(index, sectors, use, traffic);
    }
  }

  [[gnu::always_inline]] void touch(std::uint64_t position, std::uint64_t bytes, Use use,
                                    Traffic& traffic) {
    const std::uint64_t last = position + bytes - 1;
    std::uint32_t sectors = ~0U << position / kSectorBytes % 32;
    for (std::uint64_t line = position / kLineBytes; line <= last / kLineBytes; ++line) {
      if (line == last / kLineBytes) sectors &= ~0U >> (31 - last / kSectorBytes % 32);
      touch_again(line, sectors, use, traffic);
      sectors = ~0U;
    }
  }

 private:
  static constexpr std::uint32_t kSectorsPerBlock = 1024;  ///< A block's share of its SM's cache.

  struct Line {
    std::uint32_t tag;
    std::uint32_t present;
    std::uint32_t written;
    std::uint32_t last_fill;
  };

  /// Adding the upper bits spreads the columns of a matrix over the table.
  Line& line_at(std::uint64_t index) const {
    return lines_[(index + (index >> index_bits_)) & ((1U << index_bits_) - 1)];
  }
  std::uint32_t tag_of(std::uint64_t index) const { return salt_ + (index >> index_bits_); }
  bool is_in_sm(const Line& line) const {
    return fills_ - line.last_fill <= std::min(kSectorsPerBlock, fills_ - block_start_);
  }

  Line* lines_;  ///< Shared by all grids, whose tags differ.
  int index_bits_;
  std::uint32_t salt_;
  std::uint32_t fills_ = 0;
  std::uint32_t block_start_ = 0;
  std::uint64_t next_position_ = 0;
};

}  // namespace overlap::ptx
