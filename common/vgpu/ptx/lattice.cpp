#include "vgpu/ptx/access.hpp"

namespace overlap::ptx {
namespace {

constexpr int kNarrowest = 4;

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
bool find_lattice(const Address* addresses, int count, int block_width, Lattice& lattice) {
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

/// Whether a form's values go up by `step` from each of the path's threads to the next.
bool runs_on(const BlockState& state, std::uint64_t step, std::uint64_t pitch) {
  const Dim3& size = state.grid.config.block;
  return state.in_one_row || (pitch == step * size.x && size.z == 1);
}

/// The same from the addresses' form, where that shows it at a glance.
bool lattice_of_form(const BlockState& state, const Form& form, Width width, Lattice& lattice) {
  const auto block_width = static_cast<int>(state.grid.config.block.x);
  const int count = state.consecutive_threads;
  lattice.step = static_cast<std::int32_t>(form.step);
  lattice.pitch = static_cast<std::int32_t>(form.pitch);
  if (width == Width::wide && (lattice.step != static_cast<std::int64_t>(form.step) ||
                               lattice.pitch != static_cast<std::int64_t>(form.pitch))) {
    return false;
  }
  if (runs_on(state, lattice.step, lattice.pitch)) {
    lattice.pitch = 0;
    return true;
  }
  if (state.first_column != 0 || block_width < kNarrowest || state.grid.config.block.z != 1 ||
      state.column_of(state.last_thread) != block_width - 1) {
    return false;
  }
  lattice.width = block_width;
  lattice.rows = count / block_width;
  return true;
}

bool lies_within(const Window& window, std::uint64_t first, const Lattice& lattice,
                 std::uint32_t bytes) {
  const std::int64_t across = (lattice.width - 1) * lattice.step;
  const std::int64_t down = (lattice.rows - 1) * lattice.pitch;
  return ((first | lattice.step | lattice.pitch) & (bytes - 1)) == 0 && window.holds(first) &&
         window.holds(first + across) && window.holds(first + down) &&
         window.holds(first + across + down);
}

/// The load unit takes one cache line at a time.
[[gnu::always_inline]] inline void pay_for_rows(BlockState& state, const Instruction& instruction,
                                                const Window& window, const Traffic& traffic,
                                                int rows, std::uint64_t row_bytes) {
  const int lines = rows * static_cast<int>((row_bytes + kCacheLineBytes - 1) / kCacheLineBytes);
  state.work.memory += std::max(0, lines - state.warps);
  pay_for_traffic(state, instruction, window, traffic, instruction.op == Op::store, state.warps);
}

void record_lattice(BlockState& state, const Instruction& instruction, const Window& window,
                    std::uint64_t first, const Lattice& lattice) {
  const std::uint64_t bytes = (lattice.width - 1) * lattice.step + instruction.access_bytes;
  const Use use = use_of(instruction);
  const int rows = lattice.pitch == 0 ? 1 : lattice.rows;
  ReuseTable reuse = state.grid.global.reuse;  // Copies stay in registers.
  Marks& marks = *window.marks;
  const std::uint64_t to_position = window.to_position;
  const std::int64_t pitch = lattice.pitch;
  Traffic traffic;
  for (int row = 0; row < rows; ++row, first += pitch) {
    rows == 1 ? marks.mark_run(first, bytes) : marks.mark(first, bytes);
    reuse.touch(first + to_position, bytes, use, traffic);
  }
  state.grid.global.reuse = reuse;
  pay_for_rows(state, instruction, window, traffic, lattice.rows, bytes);
}

std::uint64_t address_in(const Instruction& instruction, std::uint64_t base) {
  const std::uint64_t address = base + instruction.offset;
  return instruction.in[0].width == Width::wide ? address : address & 0xFFFFFFFF;
}

/// False if it is time to measure the instruction's bank conflicts again.
bool pay_for_conflicts(BlockState& state, const Instruction& instruction) {
  ConflictSample& sample = state.grid.conflicts[instruction.site];
  if (sample.is_due()) return false;
  state.work.memory += sample.extra_passes(state.warps);
  return true;
}

bool signals_host(const Instruction& instruction, const Window& window) {
  return window.on_host && instruction.kind == AccessKind::flag_write;
}

/// The threads have gaps among them, in a block of one row.
bool access_shared_spaced(BlockState& state, const Instruction& instruction, const Form& form) {
  const std::uint64_t first =
      address_in(instruction, state.value(instruction.in[0], state.first_thread));
  const Window& window = likely_window(state, instruction, first);
  const Lattice span{.step = static_cast<std::int32_t>(form.step),
                     .width = state.last_thread + 1 - state.first_thread,
                     .rows = 1};
  const Operand& data = instruction.op == Op::load ? instruction.out[0] : instruction.in[1];
  if (data.stride == 0 || !lies_within(window, first, span, instruction.access_bytes) ||
      !pay_for_conflicts(state, instruction)) {
    return false;
  }
  instruction.mover->spaced(
      window.host_address(first, 0) - state.first_thread * span.step, span.step, state.path.threads,
      instruction.op == Op::load ? state.rows_to_replace(data)
                                 : const_cast<std::byte*>(state.row(data, 0)));
  return true;
}

void move_lattice(BlockState& state, const Instruction& instruction, Lattice& lattice) {
  for (int element = 0; element < instruction.elements; ++element) {
    const bool loads = instruction.op == Op::load;
    const Operand& data = loads ? instruction.out[element] : instruction.in[element + 1];
    Register& held = state.reg(data);
    if (!loads && held.shape == kFlat) {
      instruction.mover->lattice(lattice, reinterpret_cast<std::byte*>(&held.form.base), true);
    } else {
      auto* rows = loads ? state.rows_to_replace(data) : const_cast<std::byte*>(state.row(data, 0));
      instruction.mover->lattice(lattice, rows + state.first_thread * (data.stride / kWarpSize),
                                 false);
    }
    lattice.memory += instruction.type.bytes();
  }
}

bool access_lattice(BlockState& state, const Instruction& instruction, const Window& window,
                    std::uint64_t first, Lattice& lattice) {
  const std::uint32_t bytes = instruction.access_bytes;
  if (!lies_within(window, first, lattice, bytes)) return false;
  if (window.marks != nullptr) {
    if ((lattice.step != 0 && lattice.step != bytes) || signals_host(instruction, window))
      return false;
    record_lattice(state, instruction, window, first, lattice);
  } else if (window.space == Space::shared && !pay_for_conflicts(state, instruction)) {
    return false;
  }
  lattice.memory = reinterpret_cast<std::byte*>(window.host_address(first, state.first_thread));
  lattice.step += static_cast<std::int64_t>(window.thread_stride);
  lattice.pitch += static_cast<std::int64_t>(window.thread_stride * lattice.width);
  move_lattice(state, instruction, lattice);
  return true;
}

[[gnu::noinline]] bool access_evenly(BlockState& state, const Instruction& instruction) {
  const Operand& base = instruction.in[0];
  const Register& held = state.reg(base);
  const int count = state.consecutive_threads;
  const int thread = state.first_thread;
  if (count == 0) {
    return held.shape != kShapeless && instruction.space == Space::shared &&
           instruction.elements == 1 &&
           state.grid.threads == static_cast<int>(state.grid.config.block.x) &&
           access_shared_spaced(state, instruction, held.form);
  }
  const std::uint64_t first = address_in(instruction, state.value(base, thread));
  const Window& window = likely_window(state, instruction, first);
  const bool is_one_address = held.shape == kFlat || count == 1;
  Lattice lattice{.width = count, .rows = 1};
  if (!is_one_address &&
      (held.shape == kShapeless || !lattice_of_form(state, held.form, base.width, lattice))) {
    const std::byte* rows = state.row(base, 0);
    const auto block_width = static_cast<int>(state.grid.config.block.x);
    const bool is_found =
        base.width == Width::wide
            ? find_lattice(lanes_of<std::uint64_t>(rows) + thread, count, block_width, lattice)
            : find_lattice(lanes_of<std::uint32_t>(rows) + thread, count, block_width, lattice);
    if (!is_found) return false;
  }
  return access_lattice(state, instruction, window, first, lattice);
}

/// Checks and records an access to adjoining bytes. It gives their host address, or else null.
[[gnu::always_inline]] inline std::byte* claim_run(BlockState& state,
                                                   const Instruction& instruction,
                                                   std::uint64_t base, int elements) {
  const std::uint64_t address = address_in(instruction, base);
  const std::uint8_t size = instruction.access_bytes;
  const std::uint64_t bytes = std::uint64_t{size} * elements;
  if ((address & (size - 1)) != 0) return nullptr;
  if (instruction.space == Space::shared) {
    const std::span<std::byte> memory = state.memory_of(Space::shared);
    const bool is_ready = address + bytes <= memory.size() && pay_for_conflicts(state, instruction);
    return is_ready ? memory.data() + address : nullptr;
  }
  // A generic address of another space lies in no such window.
  const Window& window = state.grid.global.last_window(instruction);
  if (window.marks == nullptr || !window.holds(address) || !window.holds(address + bytes - size) ||
      signals_host(instruction, window)) {
    return nullptr;
  }
  Traffic traffic;
  window.marks->mark_run(address, bytes);
  ReuseTable& reuse = state.grid.global.reuse;
  const std::uint64_t position = address + window.to_position;
  elements == 1 ? reuse.touch(position, use_of(instruction), traffic)
                : reuse.touch(position, bytes, use_of(instruction), traffic);
  pay_for_rows(state, instruction, window, traffic, 1, bytes);
  return reinterpret_cast<std::byte*>(address);
}

/// All of the path's threads have one address. The last one's store is the one that stays.
[[gnu::noinline]] bool access_one_element(BlockState& state, const Instruction& instruction,
                                          std::uint64_t base) {
  std::byte* memory = claim_run(state, instruction, base, 1);
  if (memory == nullptr) return access_evenly(state, instruction);
  const Type type = instruction.type;
  for (int element = 0; element < instruction.elements; ++element, memory += type.bytes()) {
    if (instruction.op == Op::load) {
      state.fill(instruction.out[element], load_value(memory, type));
    } else {
      store_value(memory, type, state.value(instruction.in[element + 1], state.last_thread));
    }
  }
  return true;
}

/// Memory is laid out just as the register's rows are.
[[gnu::noinline]] bool access_run(BlockState& state, const Instruction& instruction,
                                  const Form& form) {
  const std::size_t size = instruction.access_bytes;
  const int count = state.consecutive_threads;
  const bool loads = instruction.op == Op::load;
  const bool fits_rows =
      (loads ? instruction.out[0] : instruction.in[1]).stride == size * kWarpSize;
  std::byte* memory = !fits_rows ? nullptr
                                 : claim_run(state, instruction,
                                             form.at(state.first_column, state.first_row), count);
  if (memory == nullptr) return access_evenly(state, instruction);
  // The next block most likely goes on where this one ends.
  for (std::size_t ahead = 0; instruction.space != Space::shared && ahead < size * count;
       ahead += 64) {
    __builtin_prefetch(memory + size * count + ahead);
  }
  const std::size_t skipped = size * state.first_thread;
  if (loads) {
    std::memcpy(state.rows_to_replace(instruction.out[0]) + skipped, memory, size * count);
  } else {
    std::memcpy(memory, state.row(instruction.in[1], 0) + skipped, size * count);
  }
  return true;
}

}  // namespace

bool access_regularly(BlockState& state, const Instruction& instruction) {
  if (instruction.op == Op::atomic) return false;
  const Register& base = state.reg(instruction.in[0]);
  if (state.consecutive_threads != 0) {
    const Form& form = base.form;
    if (base.shape == kFlat) return access_one_element(state, instruction, form.base);
    if (base.shape == kSloped && form.step == instruction.access_bytes &&
        instruction.elements == 1 && runs_on(state, form.step, form.pitch)) {
      return access_run(state, instruction, form);
    }
  }
  return access_evenly(state, instruction);
}

}  // namespace overlap::ptx
