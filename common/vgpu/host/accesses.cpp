#include "vgpu/host/accesses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "vgpu/host/channels.hpp"
#include "vgpu/host/ordinary_memory.hpp"
#include "vgpu/host/repeats.hpp"
#include "vgpu/host/threads.hpp"
#include "vgpu/ptx/watch/first_values/address_space.hpp"

namespace overlap::vgpu::host {

AccessState access_state;

namespace {

constexpr std::int64_t kAccessesPerNanosecond = 2;
/// With that rate, memcpy moves 10 GB/s.
constexpr std::size_t kBytesPerAccess = 5;

struct InstructionSite {
  Index site = kNone;
  int captures = 0;
};

struct Pending {
  Footprint footprint;
  std::unordered_map<const void*, InstructionSite> origins;
  std::unordered_map<Index, Nanoseconds> first_touches;  ///< By site.
  std::vector<CachedRange*> lookasides;
  /// Those that it has put off are earlier than all in `footprint`.
  Repeats repeats;
  /// A plain load that was a compare-and-swap's first guess last time, and may be so again.
  Repeats::Access* guess = nullptr;
  const void* last_flag_instruction = nullptr;
  Index last_flag_site = kNone;
  /// How long the present access has waited for its pages. It needed its data before that.
  Nanoseconds fault_wait = 0;
  bool has_writes = false;
  bool has_unnoticed_write = false;
};

Pending& pending() {
  static auto* const state = new Pending;
  return *state;
}

std::int64_t accesses_made() { return kAccessesPerTurn - access_state.left_in_turn; }

Nanoseconds time_of_access() { return now() - std::exchange(pending().fault_wait, 0); }

TrackedRegion region_at(std::uintptr_t address) {
  if (!connection.tracker) return {.end = ~std::uint64_t{0}};
  return connection.tracker->regions().at(address);
}

void refuse_device_memory(const TrackedRegion& region, Touch touch, std::uintptr_t address) {
  if (region.kind != MemoryKind::device) return;
  stop_here(FaultKind::out_of_bounds,
            fmt::format("The host {} device memory, {} bytes into an allocation of {}. Only "
                        "kernels and copies can reach it.",
                        modifies(touch) ? "writes" : "reads", address - region.begin,
                        region.end - region.begin));
}

void hand_over(const HostFlagAccess& access, Nanoseconds time) {
  const ByteRange& word = access.word;
  if (access.touch == Touch::read) {
    return connection.tracker->record_host(
        this_thread(), {Touch::atomic_read, access.site, page_runs(word.address, word.bytes)},
        time);
  }
  connection.tracker->record_host_flag(this_thread(), access, time);
  const auto* channel = reinterpret_cast<const void*>(word.address);
  modifies(access.touch) ? release(channel) : acquire(channel);
}

/// Hands over what was put off. A guess that no swap has followed is a plain read after all.
void settle_repeats() {
  Pending& state = pending();
  const Repeats::Access* guess = std::exchange(state.guess, nullptr);
  if (state.repeats.has_put_off()) {
    for (const Repeats::Access* access : state.repeats.take_put_off())
      hand_over(access->flag, access->time);
  }
  if (guess == nullptr) return;
  const HostFlagAccess& load = guess->flag;
  state.footprint.add(Touch::read, load.site, load.word.address, load.word.bytes);
  state.first_touches.try_emplace(load.site, now());
}

/// The earlier access that this one repeats, if no plain access is pending between them; or null.
Repeats::Access* find_repeat(const void* instruction, const HostFlagAccess& access) {
  Pending& state = pending();
  if (state.guess != nullptr || !state.footprint.empty()) return nullptr;
  return state.repeats.find(instruction, access);
}

ByteSet& pending_bytes(Touch touch, const TrackedRegion& region, const void* instruction) {
  settle_repeats();
  Pending& state = pending();
  const Nanoseconds time = time_of_access() + accesses_made() / kAccessesPerNanosecond;
  InstructionSite& origin = state.origins[instruction];
  if (origin.captures < kMostCapturesPerInstruction) {
    origin = {connection.sites->capture(), origin.captures + 1};
    state.first_touches.try_emplace(origin.site, time);
  }
  access_state.synchronised_flags = {};
  if (touch == Touch::write && region.kind != MemoryKind::pageable) state.has_writes = true;
  return state.footprint.bytes_of(touch, origin.site);
}

/// Narrows the range to defined bytes, as only those may take the quick path.
void follow_plain_access(Touch touch, std::uintptr_t address, std::uintptr_t end,
                         CachedRange& range) {
  if (connection.first_values == nullptr) return;
  auto defined = connection.first_values->defined_around(address);
  if (end > defined.end && current_thread->copying != Copying::no) {
    current_thread->copying = Copying::undefined_bytes;
  } else if (end > defined.end) {
    follow_first_values(touch == Touch::write, reinterpret_cast<const void*>(address),
                        end - address);
    defined = connection.first_values->defined_around(address);
  }
  range.begin = std::max<std::uintptr_t>(range.begin, defined.begin);
  range.end = std::min<std::uintptr_t>(range.end, defined.end);
}

/// Holds the thread until it has the pages of some managed memory. Returns the addresses around
/// them that may take the quick path, which are none if a kernel has taken the pages back already.
ByteRange wait_for_pages(bool writes, ByteRange range) {
  Machine& machine = *connection.machine;
  const ByteRange settled = machine.settled_pages(range.address, writes);
  if (range.address + range.bytes <= settled.address + settled.bytes) return settled;
  current_thread->clock += take_access_time();
  catch_up();
  const Nanoseconds asked = now();
  current_thread->clock = machine.fault_in(range, writes);
  catch_up();
  pending().fault_wait = now() - asked;
  return machine.settled_pages(range.address, writes);
}

void look_up(Touch touch, std::uintptr_t address, std::uintptr_t end, const void* instruction) {
  CachedRange& last = cached_range_of(touch, instruction);
  while (address < end) {
    const TrackedRegion region = region_at(address);
    refuse_device_memory(region, touch, address);
    const ByteRange piece{address, std::min<std::uintptr_t>(end, region.end) - address};
    const ByteRange quick = region.kind == MemoryKind::managed
                                ? wait_for_pages(touch == Touch::write, piece)
                                : ByteRange{region.begin, region.end - region.begin};
    ByteSet* bytes = region.is_tracked() ? &pending_bytes(touch, region, instruction)
                                         : ordinary_bytes(touch, instruction);
    if (bytes) bytes->add(piece.address, piece.bytes);
    if (last.end == 0) pending().lookasides.push_back(&last);
    last = {quick.address, quick.address + quick.bytes, bytes, instruction};
    follow_plain_access(touch, address, address + piece.bytes, last);
    address = region.end;
  }
}

void forget_lookasides() {
  for (CachedRange* lookaside : pending().lookasides) *lookaside = {};
  pending().lookasides.clear();
}

void record_pending(ByteRange swap_seed) {
  Pending& state = pending();
  forget_lookasides();
  for (Touched& touched : state.footprint.take()) {
    const bool is_seed = touched.touch == Touch::read && touched.runs.size() == 1 &&
                         touched.runs[0].begin() == swap_seed.address &&
                         touched.runs[0].end() == swap_seed.address + swap_seed.bytes;
    if (is_seed) {
      touched.touch = Touch::atomic_read;
      for (const auto& [instruction, origin] : state.origins) {
        if (origin.site == touched.site)
          state.repeats.add(instruction, {Touch::read, touched.site, swap_seed});
      }
    }
    connection.tracker->record_host(this_thread(), touched, state.first_touches[touched.site]);
  }
  state.origins.clear();
  state.first_touches.clear();
  if (std::exchange(state.has_writes, false)) state.has_unnoticed_write = true;
}

void record_tracked() {
  settle_repeats();
  if (!pending().footprint.empty()) record_pending({});
}

void forget_shortcuts() {
  pending().repeats.clear();
  forget_lookasides();
  access_state.synchronised_flags = {};
  pending().last_flag_instruction = nullptr;
}

}  // namespace

void note_uncached_access(Touch touch, std::uintptr_t address, std::uintptr_t bytes,
                          const void* instruction) {
  const CachedRange& last = cached_range_of(touch, instruction);
  if (!in_program()) return;
  // A miss must not move the clock: which accesses miss depends on where things were loaded.
  ++library_depth;
  if (access_state.left_in_turn <= 0) {
    current_thread->clock += take_access_time();
    current_thread->is_polling = false;
    access_state.synchronised_flags = {};
    catch_up();
    access_state.last_address = address;
  }
  if (last.bytes && last.instruction == instruction && address >= last.begin &&
      address + bytes <= last.end) {
    last.bytes->add(address, bytes);
  } else if (auto* guess = find_repeat(instruction, {.touch = touch, .word = {address, bytes}});
             guess != nullptr && guess->flag.word.bytes == bytes) {
    pending().guess = guess;
  } else {
    look_up(touch, address, address + bytes, instruction);
  }
  --library_depth;
}

void note_range(Touch touch, const void* address, std::size_t bytes, const void* instruction) {
  if (bytes == 0 || !in_program()) return;
  note_access(touch, address, bytes, instruction);
  // A copy is a read and a write, each of which pays half.
  access_state.left_in_turn -= static_cast<std::int64_t>(bytes / kBytesPerAccess / 2);
}

void note_copy(void* to, const void* from, std::size_t bytes, const void* instruction) {
  if (!in_program()) return;
  current_thread->copying = Copying::defined_bytes;
  note_range(Touch::read, from, bytes, instruction);
  note_range(Touch::write, to, bytes, instruction);
  if (std::exchange(current_thread->copying, Copying::no) == Copying::defined_bytes) return;
  ++library_depth;
  if (connection.first_values->copy(reinterpret_cast<std::uintptr_t>(to),
                                    reinterpret_cast<std::uintptr_t>(from), bytes)) {
    forget_lookasides();
  }
  --library_depth;
}

void note_free(const void* address, std::size_t bytes) {
  if (address == nullptr || !in_program() || !connection.tracker) return;
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  ++library_depth;
  for (const TrackedRegion& region :
       connection.tracker->regions().overlapping(begin, begin + bytes)) {
    if (region.copy == kNone || ordering().known_finished_by_any_thread(region.copy)) continue;
    flush_accesses();
    const std::uint64_t first = std::max<std::uint64_t>(begin, region.begin);
    const std::uint64_t end = std::min<std::uint64_t>(begin + bytes, region.end);
    connection.tracker->record_host(
        this_thread(),
        {Touch::write, connection.sites->capture(), page_runs(first, end - first), true}, now());
  }
  --library_depth;
}

void follow_first_values(bool writes, const void* pointer, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  auto* const memory = connection.first_values;
  if (memory == nullptr) return;
  if (writes) return memory->define(address, bytes);
  if (const auto origin = memory->check_host_read(address, bytes)) {
    memory->origins().report(origin, ptx::first_values::Use::host_read, connection.sites->capture(),
                             now());
  }
}

bool is_shared_with_device(const void* address) {
  return region_at(reinterpret_cast<std::uintptr_t>(address)).is_tracked();
}

void fetch_flag(const void* address, std::size_t bytes, bool writes) {
  const ByteRange word{reinterpret_cast<std::uintptr_t>(address), bytes};
  if (region_at(word.address).kind == MemoryKind::managed) wait_for_pages(writes, word);
}

void record_flag_access(HostFlagAccess access, const void* instruction) {
  Pending& state = pending();
  const Nanoseconds time = time_of_access();
  if (modifies(access.touch)) state.has_unnoticed_write = true;
  if (Repeats::Access* repeat = find_repeat(instruction, access))
    return state.repeats.put_off(*repeat, time);
  refuse_device_memory(region_at(access.word.address), access.touch, access.word.address);
  flush_tracked_accesses();
  if (std::exchange(state.last_flag_instruction, instruction) != instruction) {
    state.last_flag_site = connection.sites->capture();
  }
  access.site = state.last_flag_site;
  hand_over(access, time);
  state.repeats.add(instruction, access);
}

void excuse_swap_seed(const void* address, std::size_t bytes) {
  if (!in_program()) return;
  Pending& state = pending();
  const ByteRange word{reinterpret_cast<std::uintptr_t>(address), bytes};
  if (state.guess != nullptr && state.guess->flag.word.address == word.address &&
      state.guess->flag.word.bytes == word.bytes) {
    const ReplacedCall call;
    state.repeats.put_off(*std::exchange(state.guess, nullptr), now());
  } else if (!state.footprint.empty() && is_shared_with_device(address)) {
    const ReplacedCall call;
    record_pending(word);
  }
}

void flush_tracked_accesses() {
  record_tracked();
  if (end_ordinary_stretch()) forget_lookasides();
}

void set_accesses_aside() {
  record_tracked();
  if (has_unrecorded_free()) end_ordinary_stretch();
  forget_shortcuts();
}

void flush_accesses() {
  record_tracked();
  end_ordinary_stretch();
  forget_shortcuts();
}

Nanoseconds take_access_time() {
  const std::int64_t made = accesses_made();
  access_state.left_in_turn = kAccessesPerTurn - made % kAccessesPerNanosecond;
  return made / kAccessesPerNanosecond;
}

bool take_shared_memory_written() {
  return std::exchange(pending().has_unnoticed_write, false) || pending().has_writes;
}

}  // namespace overlap::vgpu::host
