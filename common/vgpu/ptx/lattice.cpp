#include "vgpu/ptx/access.hpp"

namespace overlap::ptx {
namespace {

/// Whether each of `count` addresses lies `gap` before the one `lag` places on.
template <class Address>
[[gnu::always_inline]] inline bool keeps_gap(const Address* addresses, int count,
                                             std::ptrdiff_t lag, Address gap) {
  const auto keeps = [&](int lane) { return addresses[lane + lag] - addresses[lane] == gap; };
  for (; count > kWarpSize; count -= kWarpSize, addresses += kWarpSize) {
    Address mismatch = 0;
    for (int lane = 0; lane < kWarpSize; ++lane)
      mismatch |= (addresses[lane + lag] - addresses[lane]) ^ gap;
    if (mismatch != 0) return false;
  }
  return std::countr_one(lanes_where<Address>(keeps)) >= count;
}

/// Sets the lattice's width, rows, step and pitch, if the addresses have such a form.
template <class Address>
bool find_form(const Address* addresses, int count, int block_width, Lattice& lattice) {
  constexpr int kNarrowest = 4;
  const Address step = addresses[1] - addresses[0];
  const auto in_line = [&](int at) { return addresses[at] - addresses[0] == at * step; };
  int width = count;
  if (!in_line(count - 1)) {
    if (count <= kNarrowest || !in_line(kNarrowest - 1)) return false;
    for (width = kNarrowest; width < count && in_line(width);) width *= 2;
    if (!in_line(std::min(width, count) - 1)) width = block_width;
    if (width >= count || count % width != 0) return false;
  }
  const Address pitch = width == count ? 0 : addresses[width] - addresses[0];
  lattice.width = width;
  lattice.rows = width == count ? 1 : count / width;
  lattice.step = static_cast<std::int32_t>(step);
  lattice.pitch = static_cast<std::int32_t>(pitch);
  return keeps_gap<Address>(addresses, width - 1, 1, lattice.step) &&
         (width == count || keeps_gap<Address>(addresses, count - width, width, lattice.pitch));
}

bool lies_within(const Window& window, std::uint64_t first, const Lattice& lattice,
                 std::uint32_t bytes) {
  const std::int64_t across = (lattice.width - 1) * lattice.step;
  const std::int64_t down = (lattice.rows - 1) * lattice.pitch;
  return ((first | lattice.step | lattice.pitch) & (bytes - 1)) == 0 && window.holds(first) &&
         window.holds(first + across) && window.holds(first + down) &&
         window.holds(first + across + down);
}

void record_lattice(BlockState& state, const Instruction& instruction, const Window& window,
                    std::uint64_t first, const Lattice& lattice) {
  const std::uint64_t bytes = (lattice.width - 1) * lattice.step + instruction.access_bytes();
  const Use use = use_of(instruction);
  const int rows = lattice.pitch == 0 ? 1 : lattice.rows;
  ReuseTable& reuse = state.grid.global.reuse;
  Traffic traffic;
  for (int row = 0; row < rows; ++row, first += lattice.pitch) {
    window.marks->mark(first, bytes);
    reuse.touch(first + window.to_position, bytes, use, traffic);
  }
  // The next block most likely goes on where this one ends.
  for (std::uint64_t ahead = bytes; rows == 1 && ahead + 64 <= 2 * bytes; ahead += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(first + ahead));
  }
  const int warps = std::popcount(state.path.threads.warps);
  // The load unit takes one cache line at a time.
  const int lines =
      lattice.rows * static_cast<int>((bytes + kCacheLineBytes - 1) / kCacheLineBytes);
  state.work.memory += std::max(0, lines - warps);
  pay_for_traffic(state, instruction, window, traffic, use == Use::write, warps);
}

}  // namespace

bool access_lattice(BlockState& state, const Instruction& instruction) {
  const int count = state.consecutive_threads;
  if (count == 0 || instruction.mover->lattice == nullptr) return false;
  const int thread = state.first_thread;
  const auto values_of = [&](const Operand& operand) {
    return state.row(operand, 0) + thread * (operand.stride / kWarpSize);
  };
  const Operand& base = instruction.in[0];
  const bool is_wide = base.width == Width::wide;
  const auto* words = lanes_of<std::uint32_t>(values_of(base));
  const auto* wides = lanes_of<std::uint64_t>(values_of(base));
  const std::uint64_t first =
      is_wide ? *wides + instruction.offset : (*words + instruction.offset) & 0xFFFFFFFF;

  Lattice lattice{.width = count, .rows = 1};
  const auto block_width = static_cast<int>(state.grid.config.block.x);
  if (base.stride != 0 && count > 1 &&
      !(is_wide ? find_form(wides, count, block_width, lattice)
                : find_form(words, count, block_width, lattice))) {
    return false;
  }
  const Window& window = likely_window(state, instruction, first);
  const std::uint32_t bytes = instruction.access_bytes();
  if (!lies_within(window, first, lattice, bytes)) return false;

  if (window.marks != nullptr) {
    if ((lattice.step != 0 && lattice.step != bytes) ||
        (window.on_host && instruction.kind == AccessKind::flag_write)) {
      return false;
    }
    record_lattice(state, instruction, window, first, lattice);
  } else if (window.space == Space::shared) {
    ConflictSample& sample = state.grid.conflicts[instruction.site];
    if (sample.is_due()) return false;
    state.work.memory += sample.extra_passes(std::popcount(state.path.threads.warps));
  }

  lattice.memory = reinterpret_cast<std::byte*>(window.host_address(first, thread));
  lattice.step += static_cast<std::int64_t>(window.thread_stride);
  lattice.pitch += static_cast<std::int64_t>(window.thread_stride * lattice.width);
  for (int element = 0; element < instruction.elements; ++element) {
    const Operand& reg =
        instruction.op == Op::load ? instruction.out[element] : instruction.in[element + 1];
    instruction.mover->lattice(lattice, values_of(reg), reg.stride == 0);
    lattice.memory += instruction.type.bytes();
  }
  return true;
}

}  // namespace overlap::ptx
