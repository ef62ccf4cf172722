#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>

namespace overlap::vgpu {

inline constexpr std::uint32_t kTrackedPageBytes = 4096;

/// One bit for each byte of a page.
using PageBits = std::array<std::uint64_t, kTrackedPageBytes / 64>;

void set_bits(PageBits& bits, std::uint32_t begin, std::uint32_t end);

/// Some of a page's bytes. It keeps a bitmap only while they are not one range.
class PageMask {
 public:
  PageMask() = default;
  PageMask(std::uint32_t begin, std::uint32_t end) : begin_(begin), end_(end) {}
  explicit PageMask(const PageBits& bits);
  static PageMask whole() { return {0, kTrackedPageBytes}; }

  bool empty() const { return begin_ >= end_; }
  bool is_whole() const { return !bits_ && end_ - begin_ == kTrackedPageBytes; }
  bool has_bitmap() const { return bits_ != nullptr; }
  std::uint32_t begin() const { return begin_; }
  std::uint32_t end() const { return end_; }
  std::uint32_t count() const;

  /// The first byte that both hold, if there is one.
  std::optional<std::uint32_t> first_shared(const PageMask& other) const {
    if (begin_ >= other.end_ || other.begin_ >= end_) return std::nullopt;
    return bits_ || other.bits_ ? first_shared_bit(other) : std::max(begin_, other.begin_);
  }
  void add(const PageMask& other);
  void remove(const PageMask& other);

 private:
  PageBits as_bits() const;
  std::optional<std::uint32_t> first_shared_bit(const PageMask& other) const;

  std::uint32_t begin_ = 0;
  std::uint32_t end_ = 0;
  std::shared_ptr<const PageBits> bits_;
};

}  // namespace overlap::vgpu
