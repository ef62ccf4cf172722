#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "vgpu/api/handles.hpp"
#include "vgpu/paging/managed_pages.hpp"
#include "vgpu/ptx/watch/first_values/address_space.hpp"
#include "vgpu/tracking/tracker.hpp"

namespace overlap::vgpu::api {

class Device;
struct ContextState;

/// Knows which bytes nothing has written.
using FirstValues = ptx::first_values::AddressSpace;

/// Of the rows of a pitched allocation.
inline constexpr int kPitchAlignment = 512;

struct Pool : WithHandle<cudaMemPool_t> {
  Device* device = nullptr;
  std::set<const Device*> guests;  ///< The other devices that may reach its memory.
  std::map<cudaMemPoolAttr, bool> reuse_forbidden;
  std::uint64_t release_threshold = 0;
  std::uint64_t max_bytes = 0;  ///< Zero sets no limit.
  std::uint64_t used_bytes = 0;
  std::uint64_t peak_used_bytes = 0;
};

/// Where memory came from, which decides the calls that may give it back.
enum class MemoryOrigin : std::uint8_t { allocated, registered, variable, pool, graph };

/// Which graph has a node that frees a graph's allocation.
enum class FreeNode : std::uint8_t { none, in_owner, elsewhere };

/// In a launch of a graph: a free, and the later allocation that has the same addresses.
struct Vacancy {
  Node free = kNone;
  Node allocation = kNone;
};

struct Allocation {
  ByteRange range;
  MemoryKind kind = MemoryKind::device;
  MemoryOrigin origin = MemoryOrigin::allocated;
  Device* device = nullptr;
  const ContextState* context = nullptr;  ///< Null if it outlives every context.
  unsigned flags = 0;
  Index site = kNone;  ///< Where it was allocated, if that is known.
  std::shared_ptr<Pool> pool;
  cudaGraph_t graph = nullptr;  ///< Its owner, while that or an executable can allocate it again.
  FreeNode free_node = FreeNode::none;
  std::shared_ptr<paging::ManagedPages> pages;  ///< Of managed memory that moves on demand.
  Index attached_to = kNone;                    ///< The one stream that managed memory belongs to.
  Node freed_by = kNone;  ///< Its stream-ordered free, which unordered work can still race with.
  std::vector<Vacancy> vacancies;  ///< In order, in its graph's latest launch.
  bool counted = false;            ///< Against the device's capacity.
  bool untouched = false;          ///< No work has used it yet.
  bool contested = false;          ///< Work races with its free, so its pages must stay.
  bool used_elsewhere = false;     ///< By a copy or a set in another device's stream.

  std::uint64_t end() const { return range.address + range.bytes; }
};

/// All the memory that a device can reach. A device address is a host address of the same bytes.
class MemoryTable {
 public:
  MemoryTable(const Ordering& ordering, Tracker& tracker, FirstValues& first_values)
      : ordering_(ordering), tracker_(tracker), first_values_(first_values) {}

  /// Maps `request.range.bytes` of new memory, which costs nothing until it is touched.
  Allocation& allocate(Allocation request);
  /// Adds memory that the program already has.
  Allocation& adopt(Allocation allocation);
  /// Sets whether an allocation counts against its device's capacity and its pool's.
  void count(Allocation& allocation, bool counted);
  void release(std::uint64_t address);
  void release_all_of(const ContextState& context);

  /// The allocation that holds the address, or null.
  Allocation* find(std::uint64_t address);
  /// The same, for bytes that `user` will read or write. Null too if it follows their free.
  Allocation* use(std::uint64_t address, Node user);
  /// The allocation that starts at `pointer`.
  Allocation& starting_at(const void* pointer);
  /// Whether any allocation has Allocation::pages.
  bool has_pages() const { return paged_allocations_ > 0; }
  /// Whether that is one of the aligned words of any allocation that has not been freed.
  bool holds(std::uint32_t word) const;
  bool overlaps(ByteRange range) const;
  /// Whether the address is in the unused bytes that are kept after an allocation.
  bool is_just_past_allocation(std::uint64_t address) const;
  bool was_freed(std::uint64_t address) const;
  /// A sentence on what lies near an address that may not be touched.
  std::string describe_stray(std::uint64_t address) const;

 private:
  void quarantine(ByteRange range);
  bool is_vacant_for(const Allocation& allocation, Node user) const;
  /// The allocation that ends a little before the address, or null.
  const Allocation* just_before(std::uint64_t address) const;

  const Ordering& ordering_;
  Tracker& tracker_;
  FirstValues& first_values_;
  std::map<std::uint64_t, Allocation> by_end_;
  std::map<std::uint64_t, ByteRange> freed_by_end_;
  std::deque<std::uint64_t> freed_order_;
  std::uint64_t freed_bytes_ = 0;
  std::size_t paged_allocations_ = 0;
};

}  // namespace overlap::vgpu::api
