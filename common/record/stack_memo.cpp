#include "record/stack_memo.hpp"

#include <unwind.h>

#include <algorithm>

namespace overlap::record {
namespace {

// Only x86-64 keeps each return address at a fixed place, just below its caller's frame.
#ifdef __x86_64__
constexpr bool kSlotsAreKnown = true;
#else
constexpr bool kSlotsAreKnown = false;
#endif

/// Past this many, searching them would cost more than unwinding.
constexpr std::size_t kMostStacksOfOneDepth = 256;

}  // namespace

Index StackMemo::recall(std::uintptr_t depth) const {
  const auto found = by_depth_.find(depth);
  if (found == by_depth_.end()) return kNone;
  const auto holds = [](const Slot& slot) { return *slot.place == slot.return_address; };
  for (const Stack& stack : found->second) {
    if (std::all_of(stack.slots.begin(), stack.slots.end(), holds)) return stack.site;
  }
  return kNone;
}

Index StackMemo::remember(std::uintptr_t depth, Index site) {
  std::vector<Stack>& stacks = by_depth_[depth];
  if (!kSlotsAreKnown || stacks.size() == kMostStacksOfOneDepth) return site;
  std::vector<Slot> slots;
  const auto visit = [](_Unwind_Context* frame, void* out) {
    const auto* place = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(frame)) - 1;
    const std::uintptr_t address = _Unwind_GetIP(frame);
    if (address != 0) static_cast<std::vector<Slot>*>(out)->push_back({place, address});
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &slots);
  std::erase_if(slots, [&](const Slot& slot) {
    return reinterpret_cast<std::uintptr_t>(slot.place) < depth;
  });
  if (!slots.empty()) stacks.push_back({site, std::move(slots)});
  return site;
}

}  // namespace overlap::record
