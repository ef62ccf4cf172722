#include "record/allocations.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace overlap::record {
namespace {

std::uint64_t end_of(const ByteRange& range) {
  return range.address + std::max<std::uint64_t>(range.bytes, 1);
}

/// Joins sorted ranges that start less than `reach` past the end of the one before.
void join_within(std::vector<ByteRange>& ranges, std::uint64_t reach) {
  std::vector<ByteRange> joined;
  for (const ByteRange& range : ranges) {
    if (joined.empty() || range.address >= end_of(joined.back()) + reach) {
      joined.push_back(range);
    } else {
      joined.back().bytes = std::max(end_of(joined.back()), end_of(range)) - joined.back().address;
    }
  }
  ranges = std::move(joined);
}

}  // namespace

void Allocations::add(ByteRange range) {
  const std::lock_guard lock(mutex_);
  ends_[range.address] = range.address + range.bytes;
}

void Allocations::remove(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  ends_.erase(address);
}

void Allocations::find_pointers(std::span<const std::byte> argument,
                                std::vector<ByteRange>& found) const {
  std::uint64_t word = 0;
  const std::lock_guard lock(mutex_);
  for (; argument.size() >= sizeof word; argument = argument.subspan(sizeof word)) {
    std::memcpy(&word, argument.data(), sizeof word);
    const auto after = ends_.upper_bound(word);
    if (after != ends_.begin() && word <= std::prev(after)->second) found.push_back({word, 0});
  }
}

void condense(std::vector<ByteRange>& ranges, std::size_t most) {
  const auto key = [](const ByteRange& range) { return std::tie(range.address, range.bytes); };
  std::sort(ranges.begin(), ranges.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
  const auto same = [&](const ByteRange& a, const ByteRange& b) { return key(a) == key(b); };
  ranges.erase(std::unique(ranges.begin(), ranges.end(), same), ranges.end());
  for (std::uint64_t reach = 1; ranges.size() > most && reach != 0; reach *= 2) {
    join_within(ranges, reach);
  }
}

}  // namespace overlap::record
