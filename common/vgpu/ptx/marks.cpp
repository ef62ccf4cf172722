#include "vgpu/ptx/marks.hpp"

#include <bit>

namespace overlap::ptx {
namespace {

/// A page with more runs than this is quicker to hand on as it is.
constexpr int kMostRuns = 16;

bool has_few_runs(std::span<const std::uint64_t> words) {
  int runs = 0;
  std::uint64_t carry = 0;
  for (const std::uint64_t bits : words) {
    runs += std::popcount(bits & ~(bits << 1 | carry));
    if (runs > kMostRuns) return false;
    carry = bits >> 63;
  }
  return true;
}

}  // namespace

Marks::Marks(const Region& region, std::uint32_t element_bytes)
    : shift_(std::countr_zero(element_bytes)),
      origin_(region.begin >> shift_ >> kWordShift << kWordShift << shift_) {}

void Marks::add_page(std::uint64_t page) {
  if (page >= pages_.size()) pages_.resize(page + 1);
  pages_[page] = std::make_unique<Page>();
}

void Marks::report(const Access& like, Memory& memory) const {
  std::vector<Access> accesses;
  const auto add = [&](std::uint64_t element, std::uint64_t count,
                       std::span<const std::uint64_t> chosen) {
    const std::uint64_t address = origin_ + (element << shift_);
    Access* last = accesses.empty() ? nullptr : &accesses.back();
    if (last && last->address + last->bytes == address && last->chosen.empty() && chosen.empty()) {
      last->bytes += count << shift_;
    } else {
      accesses.push_back({address, count << shift_, chosen, like.kind, like.source});
    }
  };
  for (std::uint64_t page = 0; page < pages_.size(); ++page) {
    if (!pages_[page]) continue;
    std::uint64_t element = page * kPageWords * 64;
    if (!has_few_runs(*pages_[page])) {
      add(element, kPageWords * 64, *pages_[page]);
      continue;
    }
    for (std::uint64_t bits : *pages_[page]) {
      while (bits != 0) {
        const int first = std::countr_zero(bits);
        add(element + first, std::countr_one(bits >> first), {});
        bits &= bits + (1ULL << first);  // The carry clears the run.
      }
      element += 64;
    }
  }
  if (!accesses.empty()) memory.touch(accesses);
}

}  // namespace overlap::ptx
