#include <algorithm>

#include "vgpu/ptx/passes.hpp"
#include "vgpu/ptx/syntax.hpp"

namespace overlap::ptx {
namespace {

constexpr float kAluCycles = 4;
constexpr float kDoubleCycles = 8;
constexpr float kSpecialCycles = 18;
constexpr float kSharedCycles = 24;
constexpr float kBarrierCycles = 24;
constexpr float kBranchCycles = 10;
constexpr float kFenceCycles = 500;
/// ptxas unrolls a small loop further, so only this share of its counting and branching remains.
constexpr float kUnrolledShare = 0.25F;

/// `count` instructions for one pipe, of which `depth` depend on each other.
Price on_fp32(float count, float depth) { return {{count, count}, depth * kAluCycles}; }
Price on_fp64(float count, float depth) { return {{count, 0, count}, depth * kDoubleCycles}; }
Price on_integer(float count, float depth) { return {{count, 0, 0, count}, depth * kAluCycles}; }
Price on_special(float count) { return {{count, 0, 0, 0, count}, kSpecialCycles}; }
Price on_memory(float latency) { return {{.instructions = 1, .memory = 1}, latency}; }
/// An integer multiply runs on the floating-point pipe, at half its rate.
Price on_multiplier(float count, float depth) { return {{count, 2 * count}, depth * kAluCycles}; }

Price operator+(const Price& first, const Price& second) {
  const Slots& a = first.slots;
  const Slots& b = second.slots;
  return {{a.instructions + b.instructions, a.fp32 + b.fp32, a.fp64 + b.fp64, a.integer + b.integer,
           a.special + b.special, a.memory + b.memory},
          first.latency + second.latency};
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool has_modifier(const Statement& statement, std::string_view modifier) {
  const auto& all = statement.modifiers;
  return std::find(all.begin(), all.end(), modifier) != all.end();
}

Price float_price(const Statement& statement, Type type) {
  const std::string_view opcode = statement.opcode;
  if (has_modifier(statement, "approx") || has_modifier(statement, "full")) return on_special(1);
  if (is_one_of(opcode, {"div", "sqrt", "rcp"})) {
    return on_special(1) + (type == kF64 ? on_fp64(8, 8) : on_fp32(6, 5)) + on_integer(3, 2);
  }
  if (is_one_of(opcode, {"neg", "abs"})) return {};  // They become an operand's modifier.
  if (is_one_of(opcode, {"selp", "copysign"})) return on_integer(1, 1);
  if (type == kF64) return on_fp64(1, 1);
  return is_one_of(opcode, {"add", "sub", "mul", "fma", "mad"}) ? on_fp32(1, 1) : on_integer(1, 1);
}

Price integer_price(const Statement& statement, Type type) {
  const std::string_view opcode = statement.opcode;
  const bool wide = type.bits == 64;
  if (is_one_of(opcode, {"div", "rem"})) {
    return on_special(3) + on_multiplier(wide ? 35 : 7, wide ? 30 : 12) +
           on_integer(wide ? 35 : 9, 9);
  }
  if (is_one_of(opcode, {"mul", "mad", "madc"})) return on_multiplier(wide ? 4 : 1, wide ? 2 : 1);
  if (is_one_of(opcode, {"popc", "clz", "brev", "bfind"})) return on_special(wide ? 2 : 1);
  // Adds merge with their neighbours, and may go to either pipe.
  if (is_one_of(opcode, {"add", "sub"})) return {{1, 0.5F, 0, 0.5F}, kAluCycles};
  return on_integer(wide ? 2 : 1, 1);
}

bool is_global_read(const Instruction& instruction) {
  const bool reads = instruction.op == Op::load || instruction.op == Op::copy ||
                     (instruction.op == Op::atomic && instruction.variant != 0);
  return reads && (instruction.space == Space::global || instruction.space == Space::generic);
}

Price price_of(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::load:
      if (instruction.space == Space::constant) return {};  // It becomes an operand.
      return on_memory(is_global_read(instruction) ? 0 : kSharedCycles);
    case Op::store:
    case Op::copy: return on_memory(0);
    case Op::atomic: return on_memory(instruction.space == Space::shared ? 2 * kSharedCycles : 0);
    case Op::warp:
      return static_cast<WarpOp>(instruction.variant) <= WarpOp::elect ? on_integer(1, 1)
                                                                       : on_memory(kSharedCycles);
    case Op::clock: return on_integer(1, 4);
    case Op::fence: return {{1}, kFenceCycles};
    case Op::barrier: return {{1}, kBarrierCycles};
    case Op::call:
    case Op::ret:
    case Op::table: return {{2}, 2 * kBranchCycles};
    default: return instruction.price;
  }
}

/// When each register's value is ready, counting from the start of the basic block that wrote it.
struct Readiness {
  std::uint32_t block = kAbsent;
  float cycles = 0;
  std::uint32_t loads = 0;
};

/// ptxas may reorder a block's instructions, except that a load stays behind a store.
void price_block(BasicBlock& block, std::uint32_t index, std::vector<Readiness>& ready) {
  float longest = 0;
  std::uint32_t loads_before_store = 0;
  for (const Instruction& instruction : block.code) {
    const Price price = price_of(instruction);
    Readiness result{index};
    for (const Operand& input : instruction.in) {
      if (!input.is_unassigned() || ready[input.offset].block != index) continue;
      result.cycles = std::max(result.cycles, ready[input.offset].cycles);
      result.loads = std::max(result.loads, ready[input.offset].loads);
    }
    if (instruction.op == Op::store && instruction.space != Space::shared) {
      loads_before_store = std::max(loads_before_store, result.loads);
    } else if (is_global_read(instruction)) {
      result.loads = 1 + std::max(result.loads, instruction.read_only ? 0 : loads_before_store);
    }
    if (instruction.op == Op::barrier) result.cycles = longest;
    result.cycles += price.latency;
    for (const Operand& output : instruction.out) {
      if (output.is_unassigned()) ready[output.offset] = result;
    }
    longest = std::max(longest, result.cycles);
    block.load_depth = std::max(block.load_depth, result.loads);
    block.price = block.price + price;
  }
  block.price.latency = std::max(longest, block.price.slots.instructions);
}

void discount_unrolling(BasicBlock& block, std::uint32_t index) {
  const auto& next = block.successors;
  const bool repeats = std::find(next.begin(), next.end(), index) != next.end();
  Slots& slots = block.price.slots;
  if (repeats && !block.no_unroll && block.gate == Gate::none && slots.integer >= 1.5F) {
    slots.instructions -= 3 * (1 - kUnrolledShare);
    slots.integer -= 1.5F * (1 - kUnrolledShare);
  } else if (repeats) {
    block.price.latency += kBranchCycles;
  }
}

}  // namespace

Price arithmetic_price(const Statement& statement) {
  bool any_float = false;
  Type type;
  for (const std::string_view modifier : statement.modifiers) {
    type = type_named(modifier).value_or(type);
    any_float |= type.is_float();
  }
  if (is_one_of(statement.opcode, {"mov", "cvta"})) return {};
  if (statement.opcode == "cvt") return any_float ? on_special(1) : on_integer(0.5F, 0.5F);
  return type.is_float() ? float_price(statement, type) : integer_price(statement, type);
}

void price_blocks(Draft& draft) {
  std::vector<Readiness> ready(draft.registers.size());
  for (std::uint32_t index = 0; index < draft.blocks.size(); ++index) {
    price_block(draft.blocks[index], index, ready);
    discount_unrolling(draft.blocks[index], index);
  }
}

}  // namespace overlap::ptx
