#include "vgpu/ptx/marks.hpp"

#include <bit>

namespace overlap::ptx {
namespace {

/// Joins ascending runs of bytes into strided accesses, and hands those on in batches.
class AccessJoiner {
 public:
  AccessJoiner(const Access& like, Memory& memory) : like_(like), memory_(memory) {}

  void add(std::uint64_t address, std::uint64_t bytes) {
    if (address != end_) {
      close_run();
      begin_ = address;
    }
    end_ = address + bytes;
  }

  void finish() {
    close_run();
    if (!batch_.empty()) memory_.touch(batch_);
  }

 private:
  static constexpr std::size_t kBatchSize = 4096;

  void close_run() {
    if (begin_ == end_) return;
    if (!batch_.empty() && batch_.back().bytes == end_ - begin_) {
      Access& last = batch_.back();
      if (last.count == 1) last.stride = begin_ - last.address;
      if (begin_ == last.address + last.count * last.stride) {
        ++last.count;
        return;
      }
    }
    if (batch_.size() == kBatchSize) {
      memory_.touch(batch_);
      batch_.clear();
    }
    batch_.push_back({begin_, end_ - begin_, 0, 1, like_.kind, like_.source});
  }

  const Access& like_;
  Memory& memory_;
  std::vector<Access> batch_;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace

Marks::Marks(const Region& region, std::uint32_t element_bytes)
    : origin_(region.begin / element_bytes * element_bytes),
      shift_(std::countr_zero(element_bytes)) {}

void Marks::add_page(std::uint64_t page) {
  if (page >= pages_.size()) pages_.resize(page + 1);
  pages_[page] = std::make_unique<Page>();
}

void Marks::report(const Access& like, Memory& memory) const {
  AccessJoiner joiner(like, memory);
  for (std::uint64_t page = 0; page < pages_.size(); ++page) {
    if (!pages_[page]) continue;
    std::uint64_t element = page * kPageWords * 64;
    for (std::uint64_t bits : *pages_[page]) {
      while (bits != 0) {
        const int first = std::countr_zero(bits);
        const std::uint64_t length = std::countr_one(bits >> first);
        joiner.add(origin_ + ((element + first) << shift_), length << shift_);
        bits &= bits + (1ULL << first);  // The carry clears the run.
      }
      element += 64;
    }
  }
  joiner.finish();
}

}  // namespace overlap::ptx
