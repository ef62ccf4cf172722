#include <fmt/core.h>

#include <cstring>

#include "vgpu/ptx/state.hpp"

namespace overlap::ptx {
namespace {

std::string describe_access(const Instruction& instruction, AccessKind kind) {
  const bool writes = kind == AccessKind::write || kind == AccessKind::flag_write;
  const std::uint32_t bytes = instruction.access_bytes();
  return fmt::format("{} {} byte{}",
                     instruction.op == Op::atomic ? "updates"
                     : writes                     ? "writes"
                                                  : "reads",
                     bytes, bytes == 1 ? "" : "s");
}

/// Names the allocation that a stray address most likely overran.
std::string describe_stray(const GlobalMemory& global, std::uint64_t address) {
  constexpr std::uint64_t kFarthest = 1 << 16;
  const auto relative_to = [address](const Region& region) {
    return fmt::format("at offset {} of an allocation of {} bytes",
                       static_cast<std::int64_t>(address - region.begin),
                       region.end - region.begin);
  };
  for (std::uint64_t distance = 0; distance < kFarthest; distance = 2 * distance + 1) {
    for (const std::uint64_t nearby : {address - distance, address + distance}) {
      const Region region = global.resolve(nearby);
      if (region.begin != region.end) return relative_to(region);
    }
  }
  if (address < kFarthest) return "through a null pointer";
  return "at an address that is in no memory that the GPU can reach";
}

Space space_of_generic(std::uint64_t address) {
  for (const Space space : {Space::shared, Space::local, Space::parameter}) {
    // A negative index still belongs to the space that it strayed from.
    if (address - window_of(space) + (1U << 31) < 1ULL << 32) return space;
  }
  return Space::global;
}

Window open_any_window(BlockState& state, const Instruction& instruction, AccessKind kind,
                       std::uint64_t address, int thread) {
  const bool is_generic = instruction.space == Space::generic;
  const Space space = is_generic ? space_of_generic(address) : instruction.space;
  const std::uint32_t bytes = instruction.access_bytes();
  const auto fail = [&](FaultCause cause, const std::string& where) {
    state.fail(cause, instruction, describe_access(instruction, kind) + ' ' + where, thread,
               address);
  };

  Window window;
  if (window_of(space) == 0) {
    window = state.grid.global.open_window(instruction, kind, address);
    if (!window.holds(address))
      fail(FaultCause::out_of_bounds, describe_stray(state.grid.global, address));
  } else {
    auto& parameters = state.grid.config.parameters;
    const std::span<std::byte> memory =
        space == Space::shared  ? std::span(state.shared.data(), state.shared_bytes)
        : space == Space::local ? std::span(state.local.data(), state.local_stride)
                                : parameters;
    const std::uint64_t begin = is_generic ? window_of(space) : 0;
    window = {.begin = begin,
              .starts = Window::starts_in(memory.size(), bytes),
              .to_host = reinterpret_cast<std::uint64_t>(memory.data()) - begin,
              .thread_stride = space == Space::local ? memory.size() : 0,
              .space = space};
    if (!window.holds(address)) {
      fail(FaultCause::out_of_bounds, fmt::format("at offset {} of {} bytes of {} memory",
                                                  static_cast<std::int32_t>(address), memory.size(),
                                                  space == Space::shared  ? "shared"
                                                  : space == Space::local ? "local"
                                                                          : "parameter"));
    }
  }
  if (address % bytes != 0) {
    fail(FaultCause::misaligned, fmt::format("at an address that is not a multiple of {}", bytes));
  }
  return window;
}

/// Checks and records one side of a copy, and gives its host address.
void* claim_bytes(BlockState& state, const Instruction& instruction, AccessKind kind,
                  std::uint64_t address, std::uint64_t bytes, int thread) {
  const Window window = open_any_window(state, instruction, kind, address, thread);
  const std::uint64_t last = address + bytes - instruction.access_bytes();
  if (!window.holds(last) || bytes % instruction.access_bytes() != 0) {
    state.fail(
        FaultCause::out_of_bounds, instruction,
        fmt::format("copies {} bytes, which do not fit the memory that they start in", bytes),
        thread, last);
  }
  if (window.marks != nullptr) {
    Traffic traffic;
    window.marks->mark(address, bytes);
    state.grid.global.reuse.touch(address + window.to_position, bytes,
                                  kind == AccessKind::write ? Use::write : Use::read_past_sm,
                                  traffic);
    pay_for_traffic(state, window, traffic, kind == AccessKind::write, 1);
  }
  return reinterpret_cast<void*>(window.host_address(address, thread));
}

}  // namespace

Window find_window(BlockState& state, const Instruction& instruction, std::uint64_t address,
                   int thread) {
  return open_any_window(state, instruction, instruction.kind, address, thread);
}

void copy_memory(BlockState& state, const Instruction& instruction) {
  for (const int warp : SetBits{state.path.threads.warps}) {
    for (const int lane : SetBits{state.path.threads.lanes[warp]}) {
      const std::uint64_t bytes = state.value(instruction.in[2], warp, lane);
      if (bytes == 0) continue;
      const auto claim = [&](int operand, AccessKind kind) {
        return claim_bytes(state, instruction, kind,
                           state.value(instruction.in[operand], warp, lane), bytes,
                           warp * kWarpSize + lane);
      };
      const void* from = claim(1, AccessKind::read);
      std::memmove(claim(0, AccessKind::write), from, bytes);
    }
  }
}

}  // namespace overlap::ptx
