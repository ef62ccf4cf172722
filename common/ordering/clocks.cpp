#include "ordering/clocks.hpp"

#include <algorithm>

namespace overlap {

bool Clocks::spans(Clock clock, Index chain) {
  return std::uint64_t{chain} >> (kBitsPerLevel * (clock.height + 1)) == 0;
}

unsigned Clocks::slot(Index chain, std::uint32_t height) {
  return (chain >> (kBitsPerLevel * height)) % kFanOut;
}

Index Clocks::add(const Branch& branch) {
  branches_.push_back(branch);
  return static_cast<Index>(branches_.size() - 1);
}

Clock Clocks::taller(Clock clock) {
  return {clock.root == 0 ? 0 : add({clock.root}), clock.height + 1};
}

std::uint32_t Clocks::position(Clock clock, Index chain) const {
  if (!spans(clock, chain)) return 0;
  std::uint32_t value = clock.root;
  for (std::uint32_t level = clock.height + 1; level > 0 && value != 0; --level) {
    value = branches_[value][slot(chain, level - 1)];
  }
  return value;
}

Index Clocks::raised(Clock clock, Point point) {
  Branch branch = branches_[clock.root];
  std::uint32_t& value = branch[slot(point.chain, clock.height)];
  value = clock.height == 0 ? point.position : raised({value, clock.height - 1}, point);
  return add(branch);
}

Clock Clocks::with(Clock clock, Point point) {
  if (position(clock, point.chain) >= point.position) return clock;
  while (!spans(clock, point.chain)) clock = taller(clock);
  return {raised(clock, point), clock.height};
}

Clock Clocks::join(Clock first, Clock second) {
  if (second.root == 0 || first == second) return first;
  if (first.root == 0) return second;
  while (first.height < second.height) first = taller(first);
  while (second.height < first.height) second = taller(second);

  const Branch& left = branches_[first.root];
  const Branch& right = branches_[second.root];
  Branch joined = left;
  for (unsigned i = 0; i < kFanOut; ++i) {
    if (left[i] == right[i]) continue;
    joined[i] = first.height == 0
                    ? std::max(left[i], right[i])
                    : join({left[i], first.height - 1}, {right[i], first.height - 1}).root;
  }
  // Equal clocks settle on the older copy, so that later joins can stop at once.
  if (joined == right && (joined != left || second.root < first.root)) return second;
  return joined == left ? first : Clock{add(joined), first.height};
}

}  // namespace overlap
