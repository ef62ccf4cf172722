#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "trace/trace.hpp"

namespace overlap::record {

/// Recognises a call stack that its thread has had before, for a hundredth of the cost of unwinding
/// it: the stack is the same if it is as deep, and each return address is still in its place.
class StackMemo {
 public:
  /// The site that was remembered for this stack, or else the one that `capture()` gives.
  template <class Capture>
  [[gnu::noinline]] Index site(Capture capture) {
    const auto depth = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    const Index known = recall(depth);
    return known != kNone ? known : remember(depth, capture());
  }

 private:
  struct Slot {
    const std::uintptr_t* place;
    std::uintptr_t return_address;
  };
  struct Stack {
    Index site;
    std::vector<Slot> slots;
  };

  Index recall(std::uintptr_t depth) const;
  Index remember(std::uintptr_t depth, Index site);

  std::unordered_map<std::uintptr_t, std::vector<Stack>> by_depth_;
};

}  // namespace overlap::record
