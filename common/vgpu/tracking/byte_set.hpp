#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "vgpu/tracking/page_mask.hpp"

namespace overlap::vgpu {

/// The same bytes of each page from `first_page` to before `end_page`.
struct PageRun {
  std::uint64_t first_page = 0;
  std::uint64_t end_page = 0;
  PageMask mask;  ///< Whole, unless the run is one page.

  std::uint64_t begin() const { return first_page * kTrackedPageBytes + mask.begin(); }
  std::uint64_t end() const { return (end_page - 1) * kTrackedPageBytes + mask.end(); }
};

/// A set of addresses that is quick to add to. A long range costs a few words, and scattered bytes
/// at most an eighth of the pages that they fall in.
class ByteSet {
 public:
  void add(std::uint64_t address, std::uint64_t bytes) {
    if (address > end_ || address + bytes < begin_) {
      store_open_range();
      begin_ = end_ = address;
    }
    begin_ = std::min(begin_, address);
    end_ = std::max(end_, address + bytes);
  }

  /// The quickest way to add, which works only for bytes that go on from the last ones.
  bool try_extend(std::uint64_t address, std::uint64_t bytes) {
    if (address != end_) return false;
    end_ += bytes;
    return true;
  }

  /// Empties the set. The runs are in order of address, and do not overlap.
  std::vector<PageRun> take();

 private:
  static constexpr std::uint64_t kPagesPerGroup = 128;
  using PageGroup = std::array<std::unique_ptr<PageBits>, kPagesPerGroup>;

  void store_open_range();
  void store_within_page(std::uint64_t begin, std::uint64_t end);
  void store_whole_pages(std::uint64_t first_page, std::uint64_t end_page);

  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
  std::map<std::uint64_t, std::uint64_t> whole_pages_;  ///< First page to end page.
  std::map<std::uint64_t, PageGroup> groups_;
  std::array<std::pair<std::uint64_t, PageGroup*>, 32> recent_groups_{};
};

std::vector<PageRun> page_runs(std::uint64_t address, std::uint64_t bytes);

/// Whether the run holds any byte from `begin` to before `end`.
bool overlaps(const PageRun& run, std::uint64_t begin, std::uint64_t end);

}  // namespace overlap::vgpu
