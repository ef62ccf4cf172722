#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "vgpu/ptx/memory.hpp"

namespace overlap::ptx {

/// The elements of one allocation that one source line touched in one way: a bit for each, in
/// pages that exist only where something was touched.
class Marks {
 public:
  /// `element_bytes` is a power of two, and every access is aligned to it.
  Marks(const Region& region, std::uint32_t element_bytes);

  void mark(std::uint64_t address) {
    const std::uint64_t element = (address - origin_) >> shift_;
    word(element / 64) |= std::uint64_t{1} << element % 64;
  }
  void mark(std::uint64_t address, std::uint64_t bytes) {
    const std::uint64_t first = (address - origin_) >> shift_;
    const std::uint64_t last = (address + bytes - 1 - origin_) >> shift_;
    std::uint64_t bits = ~0ULL << first % 64;
    for (std::uint64_t index = first / 64; index < last / 64; ++index) {
      word(index) |= bits;
      bits = ~0ULL;
    }
    word(last / 64) |= bits & ~0ULL >> (63 - last % 64);
  }

  /// Reports the marks as few accesses, whose kind and source are those of `like`.
  void report(const Access& like, Memory& memory) const;

 private:
  static constexpr int kWordShift = 6;
  static constexpr std::uint64_t kPageWords = 512;
  using Page = std::array<std::uint64_t, kPageWords>;

  std::uint64_t& word(std::uint64_t index) {
    const std::uint64_t page = index / kPageWords;
    if (page >= pages_.size() || !pages_[page]) [[unlikely]] {
      add_page(page);
    }
    return (*pages_[page])[index % kPageWords];
  }
  void add_page(std::uint64_t page);

  int shift_;
  std::uint64_t origin_;
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace overlap::ptx
