#include "vgpu/api/memory_table.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "vgpu/api/device.hpp"
#include "vgpu/api/runtime.hpp"

namespace overlap::vgpu::api {
namespace {

/// Left unallocated on each side, so that an overrun lands in no neighbour. A whole number of
/// pages.
constexpr std::uint64_t kGuardBytes = 1 << 20;
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 40;
/// Huge pages save faults and TLB misses. Outside these sizes, memory that is only touched in
/// places could cost many times what it needs.
constexpr std::uint64_t kFewestBytesOnHugePages = 16 << 20;
constexpr std::uint64_t kMostBytesOnHugePages = 256 << 20;
constexpr std::size_t kMostQuarantined = 1024;

/// New device memory starts with this, as zeros would hide a missing memset. It is no NaN, which
/// would slip through many a comparison.
constexpr int kPoison = 0xcd;
constexpr std::uint64_t kPoisonedBytes = 64 << 10;

std::uint64_t mapped_bytes(std::uint64_t bytes) {
  return round_up(bytes, kGuardBytes) + 2 * kGuardBytes;
}

void* map_pages(void* address, std::uint64_t bytes, int protection) {
  const int placement = address == nullptr ? 0 : MAP_FIXED;
  return mmap(address, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement,
              -1, 0);
}

}  // namespace

Allocation& MemoryTable::allocate(Allocation request) {
  const bool on_device = request.kind == MemoryKind::device;
  if (on_device) request.device->require_free_bytes(request.range.bytes);
  require(request.range.bytes <= kMostBytes, cudaErrorMemoryAllocation);
  void* pages = map_pages(nullptr, mapped_bytes(request.range.bytes), PROT_READ | PROT_WRITE);
  require(pages != MAP_FAILED, cudaErrorMemoryAllocation);
  request.range.address = address_of(pages) + kGuardBytes;
  if (request.range.bytes >= kFewestBytesOnHugePages &&
      request.range.bytes <= kMostBytesOnHugePages) {
    madvise(pointer_to(request.range.address), request.range.bytes, MADV_HUGEPAGE);
  }
  request.untouched = on_device && request.origin != MemoryOrigin::variable;
  if (request.kind == MemoryKind::managed &&
      request.device->profile().device.concurrent_managed_access) {
    request.pages = std::make_shared<paging::ManagedPages>(
        request.range, request.device->runtime().device_count());
    ++paged_allocations_;
  }
  Allocation& allocation = adopt(std::move(request));
  count(allocation, on_device && allocation.origin != MemoryOrigin::graph);
  return allocation;
}

Allocation& MemoryTable::adopt(Allocation allocation) {
  tracker_.add_memory(allocation.range, allocation.kind, allocation.site);
  using ptx::first_values::Contents;
  first_values_.add(allocation.range.address, allocation.range.bytes,
                    allocation.untouched ? Contents::undefined : Contents::defined,
                    allocation.site);
  const std::uint64_t end = allocation.end();
  return by_end_.emplace(end, std::move(allocation)).first->second;
}

void MemoryTable::count(Allocation& allocation, bool counted) {
  if (allocation.counted == counted) return;
  const std::uint64_t bytes = allocation.range.bytes;
  if (counted) {
    allocation.device->take_bytes(bytes);
  } else {
    allocation.device->give_back_bytes(bytes);
  }
  allocation.counted = counted;
  if (allocation.origin == MemoryOrigin::graph)
    allocation.device->graph_memory().count(bytes, counted);
  if (Pool* pool = allocation.pool.get()) {
    pool->used_bytes += counted ? bytes : -bytes;
    pool->peak_used_bytes = std::max(pool->peak_used_bytes, pool->used_bytes);
  }
}

void MemoryTable::release(std::uint64_t address) {
  Allocation& allocation = starting_at(pointer_to(address));
  count(allocation, false);
  if (allocation.pages) --paged_allocations_;
  tracker_.remove_memory(allocation.range);
  first_values_.remove(address);
  if (allocation.origin != MemoryOrigin::registered) quarantine(allocation.range);
  by_end_.erase(allocation.end());
}

void MemoryTable::release_all_of(const ContextState& context) {
  for (auto next = by_end_.begin(); next != by_end_.end();) {
    const Allocation& allocation = (next++)->second;
    if (allocation.context == &context) release(allocation.range.address);
  }
}

// The pages go at once. The addresses stay taken for a while, so that a stale pointer is noticed.
void MemoryTable::quarantine(ByteRange range) {
  map_pages(pointer_to(range.address - kGuardBytes), mapped_bytes(range.bytes), PROT_NONE);
  freed_by_end_[range.address + range.bytes] = range;
  freed_order_.push_back(range.address + range.bytes);
  freed_bytes_ += range.bytes;
  while (freed_order_.size() > kMostQuarantined || freed_bytes_ > kMostBytes) {
    const ByteRange oldest = freed_by_end_.extract(freed_order_.front()).mapped();
    munmap(pointer_to(oldest.address - kGuardBytes), mapped_bytes(oldest.bytes));
    freed_bytes_ -= oldest.bytes;
    freed_order_.pop_front();
  }
}

Allocation* MemoryTable::find(std::uint64_t address) {
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || found->second.range.address > address) return nullptr;
  return &found->second;
}

bool MemoryTable::is_vacant_for(const Allocation& allocation, Node user) const {
  const auto next = std::ranges::partition_point(allocation.vacancies, [&](Vacancy vacancy) {
    return ordering_.happens_before(vacancy.free, user);
  });
  return next != allocation.vacancies.begin() &&
         !ordering_.happens_before(std::prev(next)->allocation, user);
}

Allocation* MemoryTable::use(std::uint64_t address, Node user) {
  Allocation* allocation = find(address);
  if (allocation == nullptr || is_vacant_for(*allocation, user)) return nullptr;
  if (const Node free = allocation->freed_by; free != kNone) {
    if (ordering_.happens_before(free, user)) return nullptr;
    allocation->contested |= !ordering_.happens_before(user, free);
  }
  if (std::exchange(allocation->untouched, false)) {
    const ByteRange range = allocation->range;
    std::memset(pointer_to(range.address), kPoison, std::min(range.bytes, kPoisonedBytes));
  }
  return allocation;
}

Allocation& MemoryTable::starting_at(const void* pointer) {
  Allocation* allocation = find(address_of(pointer));
  require(allocation != nullptr && allocation->range.address == address_of(pointer),
          cudaErrorInvalidValue,
          was_freed(address_of(pointer))
              ? "That memory has been freed."
              : "The pointer is not the start of an allocation of CUDA's.");
  return *allocation;
}

bool MemoryTable::holds(std::uint32_t word) const {
  for (const auto& [end, allocation] : by_end_) {
    if (allocation.freed_by != kNone) continue;
    const std::uint64_t start = (allocation.range.address + sizeof word - 1) & ~(sizeof word - 1);
    if (start >= end) continue;
    const auto* first = reinterpret_cast<const std::uint32_t*>(pointer_to(start));
    const auto* last = first + (end - start) / sizeof word;
    if (std::find(first, last, word) != last) return true;
  }
  return false;
}

bool MemoryTable::overlaps(ByteRange range) const {
  const auto found = by_end_.upper_bound(range.address);
  return found != by_end_.end() && found->second.range.address < range.address + range.bytes;
}

const Allocation* MemoryTable::just_before(std::uint64_t address) const {
  const auto next = by_end_.upper_bound(address);
  if (next == by_end_.begin()) return nullptr;
  const auto& [end, before] = *std::prev(next);
  return address - end < kGuardBytes ? &before : nullptr;
}

bool MemoryTable::is_just_past_allocation(std::uint64_t address) const {
  const Allocation* before = just_before(address);
  return before != nullptr && before->origin != MemoryOrigin::registered;
}

bool MemoryTable::was_freed(std::uint64_t address) const {
  const auto found = freed_by_end_.upper_bound(address);
  return found != freed_by_end_.end() && found->second.address <= address;
}

std::string MemoryTable::describe_stray(std::uint64_t address) const {
  const auto next = by_end_.upper_bound(address);
  const bool inside = next != by_end_.end() && next->second.range.address <= address;
  if (was_freed(address) ||
      (inside && (next->second.freed_by != kNone || !next->second.vacancies.empty()))) {
    return "That memory has been freed.";
  }
  if (inside) return fmt::format("Its allocation has {} bytes.", next->second.range.bytes);
  if (const Allocation* before = just_before(address)) {
    return fmt::format("That is byte {} of an allocation of {} bytes.",
                       address - before->range.address, before->range.bytes);
  }
  if (next != by_end_.end() && next->second.range.address - address < kGuardBytes) {
    return fmt::format("That is {} bytes before an allocation of {} bytes.",
                       next->second.range.address - address, next->second.range.bytes);
  }
  return "A kernel can reach only device, pinned and managed memory.";
}

}  // namespace overlap::vgpu::api
