#include "vgpu/tracking/page_mask.hpp"

#include <algorithm>
#include <bit>

namespace overlap::vgpu {
namespace {

std::uint32_t count_bits(const PageBits& bits) {
  std::uint32_t count = 0;
  for (const std::uint64_t word : bits) count += std::popcount(word);
  return count;
}

/// The bits of `word` that stand for bytes from `begin` to before `end`, which must touch it.
std::uint64_t bits_in_word(std::uint32_t word, std::uint32_t begin, std::uint32_t end) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  const std::uint64_t from = word == begin / 64 ? kAll << begin % 64 : kAll;
  return word == (end - 1) / 64 ? from & kAll >> (63 - (end - 1) % 64) : from;
}

}  // namespace

void set_bits(PageBits& bits, std::uint32_t begin, std::uint32_t end) {
  for (std::uint32_t word = begin / 64; word * 64 < end; ++word) {
    bits[word] |= bits_in_word(word, begin, end);
  }
}

PageMask::PageMask(const PageBits& bits) {
  std::uint32_t first = 0;
  while (first < bits.size() && bits[first] == 0) ++first;
  if (first == bits.size()) return;
  std::uint32_t last = bits.size() - 1;
  while (bits[last] == 0) --last;
  begin_ = first * 64 + std::countr_zero(bits[first]);
  end_ = last * 64 + std::bit_width(bits[last]);
  bool is_range = true;
  for (std::uint32_t word = first; word <= last && is_range; ++word) {
    is_range = bits[word] == bits_in_word(word, begin_, end_);
  }
  if (!is_range) bits_ = std::make_shared<const PageBits>(bits);
}

std::uint32_t PageMask::count() const { return bits_ ? count_bits(*bits_) : end_ - begin_; }

PageBits PageMask::as_bits() const {
  if (bits_) return *bits_;
  PageBits bits{};
  if (!empty()) set_bits(bits, begin_, end_);
  return bits;
}

std::optional<std::uint32_t> PageMask::first_shared_bit(const PageMask& other) const {
  const std::uint32_t begin = std::max(begin_, other.begin_);
  const std::uint32_t end = std::min(end_, other.end_);
  for (std::uint32_t word = begin / 64; word * 64 < end; ++word) {
    std::uint64_t common = bits_in_word(word, begin, end);
    if (bits_) common &= (*bits_)[word];
    if (other.bits_) common &= (*other.bits_)[word];
    if (common != 0) return word * 64 + std::countr_zero(common);
  }
  return std::nullopt;
}

void PageMask::add(const PageMask& other) {
  PageBits bits = as_bits();
  const PageBits added = other.as_bits();
  for (std::size_t word = 0; word < bits.size(); ++word) bits[word] |= added[word];
  *this = PageMask(bits);
}

void PageMask::remove(const PageMask& other) {
  if (!other.bits_ && other.begin_ <= begin_ && other.end_ >= end_) {
    *this = {};
    return;
  }
  PageBits bits = as_bits();
  const PageBits removed = other.as_bits();
  for (std::size_t word = 0; word < bits.size(); ++word) bits[word] &= ~removed[word];
  *this = PageMask(bits);
}

}  // namespace overlap::vgpu
