#include <algorithm>

#include "vgpu/ptx/passes.hpp"

namespace overlap::ptx {
namespace {

bool is_invariant(const Instruction& instruction) {
  if (instruction.op == Op::parameter || instruction.op == Op::block_value) return true;
  return instruction.op == Op::compute &&
         std::all_of(instruction.in.begin(), instruction.in.end(),
                     [](const Operand& input) { return input.bank <= Bank::uniform; });
}

/// `block_rows` holds, in ascending order, the uniform rows that are known to vary so.
bool varies_by_block(const Instruction& instruction, const std::vector<std::uint32_t>& block_rows) {
  if (instruction.op == Op::block_value)
    return instruction.offset < static_cast<int>(BlockValue::block_size);
  return std::any_of(instruction.in.begin(), instruction.in.end(), [&](const Operand& input) {
    return input.bank == Bank::uniform &&
           std::binary_search(block_rows.begin(), block_rows.end(), input.offset);
  });
}

bool copies_fixed_value(const Instruction& instruction) {
  return instruction.op == Op::compute && instruction.primitive->name.starts_with("mov.") &&
         !instruction.in[0].is_unassigned();
}

}  // namespace

std::vector<std::uint32_t> count_writers(const Draft& draft) {
  std::vector<std::uint32_t> writers(draft.registers.size());
  for (const BasicBlock& block : draft.blocks) {
    for (const Instruction& instruction : block.code) {
      for (const Operand& output : instruction.out) {
        if (output.is_unassigned()) ++writers[output.offset];
      }
    }
  }
  return writers;
}

void hoist_invariants(Draft& draft, Program& program) {
  const std::vector<std::uint32_t> writers = count_writers(draft);
  std::vector<Operand> replacements(draft.registers.size());
  std::vector<std::uint32_t> block_rows;
  const auto replace_inputs = [&](Instruction& instruction) {
    for (Operand& input : instruction.in) {
      if (input.is_unassigned() && replacements[input.offset]) input = replacements[input.offset];
    }
  };
  const auto hoist = [&](Instruction& instruction) {
    replace_inputs(instruction);
    Operand& output = instruction.out[0];
    if (!output.is_unassigned() || writers[output.offset] != 1) return false;
    Operand& replacement = replacements[output.offset];
    if (copies_fixed_value(instruction)) {
      replacement = instruction.in[0];
    } else if (is_invariant(instruction)) {
      output = replacement = {program.uniform_bytes, 0, Bank::uniform, output.width};
      program.uniform_bytes += round_up(row_bytes(output.width), 64);
      const bool per_block = varies_by_block(instruction, block_rows);
      if (per_block) block_rows.push_back(output.offset);
      (per_block ? program.block_prologue : program.grid_prologue).push_back(instruction);
    }
    return static_cast<bool>(replacement);
  };

  for (BasicBlock& block : draft.blocks) {
    std::vector<Instruction> kept;
    for (Instruction& instruction : block.code) {
      if (!hoist(instruction)) kept.push_back(instruction);
    }
    block.code = std::move(kept);
  }
  for (BasicBlock& block : draft.blocks) {
    std::for_each(block.code.begin(), block.code.end(), replace_inputs);
  }
}

}  // namespace overlap::ptx
