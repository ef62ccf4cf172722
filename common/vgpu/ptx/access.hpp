#pragma once

#include <cstdint>
#include <cstring>

#include "vgpu/ptx/state.hpp"

namespace overlap::ptx {

/// A load or a store whose threads and addresses are evenly spaced, as most are. If this one is
/// not, or anything about it is in doubt, it does nothing and says so.
bool access_regularly(BlockState& state, const Instruction& instruction);
/// Any load, store or atomic operation, a warp at a time.
void access_by_warp(BlockState& state, const Instruction& instruction);
void copy_memory(BlockState& state, const Instruction& instruction);

/// What a register holds once it has loaded a value of this type.
inline std::uint64_t load_value(const void* memory, Type type) {
  std::uint64_t value = 0;
  switch (type.bits) {
    case 64: std::memcpy(&value, memory, 8); return value;
    case 32: std::memcpy(&value, memory, 4); break;
    case 16: std::memcpy(&value, memory, 2); break;
    default: std::memcpy(&value, memory, 1);
  }
  const int spare = 64 - type.bits;
  return type.is_signed() ? static_cast<std::int64_t>(value << spare) >> spare : value;
}

inline void store_value(void* memory, Type type, std::uint64_t value) {
  switch (type.bits) {
    case 64: std::memcpy(memory, &value, 8); break;
    case 32: std::memcpy(memory, &value, 4); break;
    case 16: std::memcpy(memory, &value, 2); break;
    default: std::memcpy(memory, &value, 1);
  }
}

inline Space space_of(const Instruction& instruction, std::uint64_t address) {
  if (instruction.space != Space::generic) return instruction.space;
  for (const Space space : {Space::shared, Space::local, Space::parameter}) {
    // A negative index still belongs to the space that it strayed from.
    if (address - window_of(space) + (1U << 31) < 1ULL << 32) return space;
  }
  return Space::global;
}

/// The window most likely to hold an address, at no cost.
inline const Window& likely_window(BlockState& state, const Instruction& instruction,
                                   std::uint64_t address) {
  const Space space = space_of(instruction, address);
  if (window_of(space) == 0) return state.grid.global.last_window(instruction);
  const std::span<std::byte> memory = state.memory_of(space);
  Window& window = state.own_window;
  window.begin = instruction.space == Space::generic ? window_of(space) : 0;
  window.starts = Window::starts_in(memory.size(), instruction.access_bytes);
  window.to_host = reinterpret_cast<std::uint64_t>(memory.data()) - window.begin;
  window.thread_stride = space == Space::local ? memory.size() : 0;
  window.space = space;
  return window;
}

/// The window that holds an access by one thread, which faults if there is none.
Window find_window(BlockState& state, const Instruction& instruction, std::uint64_t address,
                   int thread);

/// Carries out an access for some lanes of a warp, whose host addresses are known.
void move_data(BlockState& state, const Instruction& instruction, int warp, std::uint32_t lanes,
               const std::uint64_t* pointers);

inline Use use_of(const Instruction& instruction) {
  if (instruction.op == Op::store) return Use::write;
  return instruction.kind == AccessKind::read ? Use::read : Use::read_past_sm;
}

/// Adds what some warps fetched or wrote to the block's work.
[[gnu::always_inline]] inline void pay_for_traffic(BlockState& state,
                                                   const Instruction& instruction,
                                                   const Window& window, const Traffic& traffic,
                                                   bool writes, std::uint64_t warps) {
  const std::uint64_t fetched = traffic.device + traffic.cached;
  if (fetched == 0 || instruction.space == Space::constant) return;
  Work& work = state.work;
  if (window.on_host) {
    (writes ? work.host_written_bytes : work.host_read_bytes) += fetched * kSectorBytes;
  } else {
    work.device_bytes += traffic.device * kSectorBytes;
    work.cached_bytes += traffic.cached * kSectorBytes;
  }
  // A warp waits for its slowest sector, and the path counts as most of its warps do.
  if (writes || 2 * fetched < warps) return;
  // A small allocation is most likely still in the cache from whatever wrote it.
  const bool misses =
      2 * traffic.device >= warps && 4 * window.starts > state.grid.config.cache_bytes;
  FarLoads& loads = state.far_loads;
  ++(window.on_host ? loads.host : misses ? loads.device : loads.l2);
}

}  // namespace overlap::ptx
