#include <algorithm>
#include <cfenv>
#include <cstring>

#include "vgpu/ptx/access.hpp"

namespace overlap::ptx {
namespace {

template <class T>
void blend_row(std::byte* target, const std::byte* source, std::uint32_t mask) {
  T* __restrict to = lanes_of<T>(target);
  const T* __restrict from = lanes_of<T>(source);
  for (int lane = 0; lane < kWarpSize; ++lane) {
    to[lane] ^= (to[lane] ^ from[lane]) & -T{(T{mask} & kLaneBits<T>[lane]) != 0};
  }
}

[[gnu::noinline]] void run_rounding(const Instruction& instruction, const Rows& rows) {
  constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const int before = std::fegetround();
  std::fesetround(kModes[static_cast<int>(instruction.rounding)]);
  instruction.primitive->run(rows);
  std::fesetround(before);
}

}  // namespace

void BlockState::focus() {
  const auto& lanes = path.threads.lanes;
  const int last_warp = kMostWarps - 1 - std::countl_zero(path.threads.warps);
  first_warp_ = std::countr_zero(path.threads.warps);
  warp_count_ = last_warp + 1 - first_warp_;
  first_thread = path.threads.first();
  banks_[static_cast<int>(Bank::frame)].base = frames_[path.depth].registers.data();

  std::uint32_t others = 0;
  int count = 0;
  for (std::uint32_t warps = ~0U >> (kMostWarps - warp_count_) << first_warp_;
       const int warp : SetBits{warps}) {
    others |= live.lanes[warp] & ~lanes[warp];
    count += std::popcount(lanes[warp]);
  }
  solid_ = others == 0;
  const int end = (last_warp + 1) * kWarpSize - std::countl_zero(lanes[last_warp]);
  consecutive_threads = count == end - first_thread ? count : 0;
}

inline void BlockState::compute(const Instruction& instruction) {
  const Operand& target = instruction.out[0];
  const bool direct = solid_ || target.bank == Bank::scratch;
  Rows rows;
  rows.out = direct ? row(target, first_warp_)
                    : grid.unmasked.data() + first_warp_ * std::size_t{target.stride};
  rows.warps = warp_count_;
  for (int index = 0; index < instruction.primitive->arity; ++index) {
    rows.in[index] = row(instruction.in[index], first_warp_);
    rows.strides[index] = instruction.in[index].stride;
  }
  if (instruction.rounding == Rounding::nearest) [[likely]] {
    instruction.primitive->run(rows);
  } else {
    run_rounding(instruction, rows);
  }
  if (!direct) blend(target, grid.unmasked.data(), target.stride);
}

void BlockState::blend(const Operand& target, const std::byte* source, std::uint32_t stride) {
  for (const int warp : SetBits{path.threads.warps}) {
    const std::uint32_t mask = path.threads.lanes[warp];
    std::byte* to = row(target, warp);
    const std::byte* from = source + warp * std::size_t{stride};
    if (target.width == Width::word) {
      blend_row<std::uint32_t>(to, from, mask);
    } else if (target.width == Width::wide) {
      blend_row<std::uint64_t>(to, from, mask);
    } else {
      std::uint32_t& bits = *lanes_of<std::uint32_t>(to);
      bits ^= (bits ^ *lanes_of<std::uint32_t>(from)) & mask;
    }
  }
}

void BlockState::fill(const Operand& target, std::uint64_t value) {
  std::byte* source = target.bank == Bank::uniform ? row(target, 0) : grid.unmasked.data();
  if (target.width == Width::word) std::fill_n(lanes_of<std::uint32_t>(source), kWarpSize, value);
  if (target.width == Width::wide) std::fill_n(lanes_of<std::uint64_t>(source), kWarpSize, value);
  if (target.width == Width::predicate) *lanes_of<std::uint32_t>(source) = -(value & 1);
  if (target.bank != Bank::uniform) blend(target, source, 0);
}

void BlockState::write_clock(const Instruction& instruction, double time) {
  const double rate = instruction.variant != 0 ? 1 : grid.config.cycles_per_nanosecond;
  fill(instruction.out[0], static_cast<std::uint64_t>(time * rate));
}

std::uint64_t BlockState::read_parameter(const Instruction& instruction) const {
  std::uint64_t value = 0;
  std::memcpy(&value, grid.config.parameters.data() + instruction.offset, instruction.type.bytes());
  const int spare = 64 - instruction.type.bits;
  return instruction.type.is_signed() ? static_cast<std::int64_t>(value << spare) >> spare : value;
}

void BlockState::execute(const Instruction& instruction) {
  if (instruction.op == Op::compute) return compute(instruction);
  const Operand& target = instruction.out[0];
  switch (instruction.op) {
    case Op::load:
    case Op::store:
    case Op::atomic:
      if (!access_lattice(*this, instruction)) access_by_warp(*this, instruction);
      return;
    case Op::parameter: return fill(target, read_parameter(instruction));
    case Op::block_value: return fill(target, block_values_[instruction.offset]);
    case Op::frame_address:
      return fill(target, frame_start(path.depth + instruction.variant) + instruction.offset);
    case Op::clock:
      latest_clock_ = std::max(latest_clock_, time());
      return write_clock(instruction, latest_clock_);
    case Op::warp: return run_warp_op(*this, instruction);
    case Op::copy: return copy_memory(*this, instruction);
    case Op::print: return print_formatted(*this, instruction);
    default: return;
  }
}

void BlockState::execute(const BasicBlock& block) {
  for (const Instruction *at = block.code.data(), *last = &block.code.back(); at != last; ++at) {
    at->op == Op::compute ? compute(*at) : execute(*at);
  }
}

Agreement BlockState::agreement(const Operand& predicate, bool negated) const {
  std::uint32_t ayes = 0;
  std::uint32_t noes = 0;
  const std::byte* rows = row(predicate, 0);
  for (const int warp : SetBits{path.threads.warps}) {
    const std::uint32_t bits =
        *lanes_of<std::uint32_t>(rows + warp * std::size_t{predicate.stride});
    ayes |= path.threads.lanes[warp] & bits;
    noes |= path.threads.lanes[warp] & ~bits;
    if (ayes != 0 && noes != 0) return Agreement::some;
  }
  return (ayes != 0) != negated ? Agreement::all : Agreement::none;
}

void BlockState::split_off(const Operand& predicate, bool negated, Threads& chosen) {
  const std::uint32_t flip = negated ? kWholeWarp : 0;
  const std::byte* rows = row(predicate, 0);
  const std::size_t stride = predicate.stride;
  std::uint32_t chosen_warps = 0;
  std::uint32_t other_warps = 0;
  for (const int warp : SetBits{path.threads.warps}) {
    const std::uint32_t all = path.threads.lanes[warp];
    const std::uint32_t lanes = all & (*lanes_of<std::uint32_t>(rows + warp * stride) ^ flip);
    chosen.lanes[warp] |= lanes;
    path.threads.lanes[warp] = all ^ lanes;
    chosen_warps |= std::uint32_t{lanes != 0} << warp;
    other_warps |= std::uint32_t{lanes != all} << warp;
  }
  chosen.warps |= chosen_warps;
  path.threads.warps = other_warps;
}

Threads BlockState::where(const Operand& predicate, bool negated) {
  Threads chosen;
  split_off(predicate, negated, chosen);
  path.threads.add(chosen);
  return chosen;
}

std::uint64_t BlockState::largest(const Operand& operand) const {
  if (operand.stride == 0) return value(operand, 0, 0);
  std::uint64_t most = 0;
  path.threads.for_each(
      [&](int warp, int lane) { most = std::max(most, value(operand, warp, lane)); });
  return most;
}

}  // namespace overlap::ptx
