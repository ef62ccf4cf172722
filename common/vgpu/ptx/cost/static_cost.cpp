// What each basic block costs a warp, as far as is known before it runs.

#include <algorithm>
#include <vector>

#include "vgpu/ptx/lower/passes.hpp"
#include "vgpu/ptx/parse/syntax.hpp"

namespace overlap::ptx {
namespace {

constexpr float kAluCycles = 4;
constexpr float kDoubleCycles = 8;
constexpr float kSpecialCycles = 18;
constexpr float kSharedCycles = 24;
constexpr float kCompareCycles = 8;
constexpr float kBarrierCycles = 14;
constexpr float kBranchCycles = 8;
constexpr float kFenceCycles = 640;
/// What an acquire adds to its load. With the fence of its release, that gives a grid's barrier the
/// time that it takes on the H100.
constexpr float kAcquireCycles = 300;
/// ptxas unrolls a counted loop further, so only this share of its counting and branching remains.
constexpr float kUnrolledShare = 0.25F;
/// It then issues several iterations' loads together, which leaves this share of their latency.
constexpr float kBatchedShare = 0.35F;

/// `count` instructions for one pipe, of which `depth` depend on each other.
StaticCost on_fp32(float count, float depth) { return {{count, count}, depth * kAluCycles}; }
StaticCost on_fp64(float count, float depth) { return {{count, 0, count}, depth * kDoubleCycles}; }
StaticCost on_integer(float count, float depth) {
  return {{count, 0, 0, count}, depth * kAluCycles};
}
StaticCost on_special(float count) { return {{count, 0, 0, 0, count}, kSpecialCycles}; }
/// The compiler puts these on whichever of the two pipes is free.
StaticCost on_either(float latency) { return {{1, 0.5F, 0, 0.5F}, latency}; }
StaticCost on_memory(float latency) { return {{.instructions = 1, .memory = 1}, latency}; }
/// An integer multiply runs on the floating-point pipe, at half its rate.
StaticCost on_multiplier(float count, float depth) {
  return {{count, 2 * count}, depth * kAluCycles};
}

StaticCost operator+(StaticCost first, const StaticCost& second) {
  first.slots.add(second.slots, 1);
  first.latency += second.latency;
  return first;
}

StaticCost operator*(const StaticCost& cost, float factor) {
  StaticCost scaled{.latency = cost.latency * factor, .branches = cost.branches};
  scaled.slots.add(cost.slots, factor);
  return scaled;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool has_modifier(const Statement& statement, std::string_view modifier) {
  const auto& all = statement.modifiers;
  return std::find(all.begin(), all.end(), modifier) != all.end();
}

StaticCost float_cost(const Statement& statement, Type type) {
  const std::string_view opcode = statement.opcode;
  if (is_one_of(opcode, {"sin", "cos"})) return on_fp32(1, 1) + on_special(1);
  if (has_modifier(statement, "approx") || has_modifier(statement, "full")) return on_special(1);
  if (is_one_of(opcode, {"div", "sqrt", "rcp"})) {
    StaticCost exact =
        on_special(1) + (type == kF64 ? on_fp64(12, 11) : on_fp32(7, 7)) + on_integer(5, 3);
    exact.branches = true;
    return exact;
  }
  if (is_one_of(opcode, {"neg", "abs"})) return {};  // They become an operand's modifier.
  if (is_one_of(opcode, {"selp", "copysign"})) return on_integer(1, 1);
  if (type == kF64) return on_fp64(1, 1);
  return is_one_of(opcode, {"add", "sub", "mul", "fma", "mad"}) ? on_fp32(1, 1) : on_integer(1, 1);
}

StaticCost integer_cost(const Statement& statement, Type type) {
  const std::string_view opcode = statement.opcode;
  const bool wide = type.bits == 64;
  if (is_one_of(opcode, {"div", "rem"})) {
    return on_special(3) + on_multiplier(wide ? 35 : 7, wide ? 30 : 12) +
           on_integer(wide ? 35 : 9, 9);
  }
  if (is_one_of(opcode, {"mul", "mad", "madc"}))
    return on_multiplier(wide ? 6 : 1, wide ? 3.5F : 1);
  if (is_one_of(opcode, {"popc", "clz", "brev", "bfind"})) return on_special(wide ? 2 : 1);
  if (is_one_of(opcode, {"add", "sub"})) return on_either(kAluCycles);
  if (opcode == "shl" && !wide) return on_either(kAluCycles + 1);
  return on_integer(wide ? 2 : 1, 1);
}

StaticCost conversion_cost(const Statement& statement, Type to, Type from) {
  if (!to.is_float() && !from.is_float()) return on_integer(0.5F, 0.5F);
  if (to == from && has_modifier(statement, "sat")) return {};  // It becomes a modifier.
  const bool is_quick = to.is_float() && to != from && to.bits < 64 && from.bits < 64;
  return is_quick ? on_integer(1, 1.5F) : on_special(1);
}

/// An asynchronous copy is none: nothing waits for it where it stands.
bool is_global_read(const Instruction& instruction) {
  if (instruction.role == AccessRole::async_copy || instruction.role == AccessRole::bulk_copy)
    return false;
  const bool reads = instruction.op == Op::load || instruction.op == Op::copy ||
                     (instruction.op == Op::atomic && instruction.variant != 0);
  return reads && (instruction.space == Space::global || instruction.space == Space::generic);
}

/// An access that orders memory beyond its SM brings a fence with it.
float ordering_cycles(const Instruction& access) {
  if (access.scope == MemoryScope::block || access.space == Space::shared) return 0;
  return (access.releases() ? kFenceCycles : 0) + (access.acquires() ? kAcquireCycles : 0);
}

StaticCost cost_of(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::load:
      if (instruction.space == Space::constant) return {};        // It becomes an operand.
      if (instruction.role == AccessRole::async_copy) return {};  // Its store stands for both.
      return on_memory(is_global_read(instruction) ? ordering_cycles(instruction) : kSharedCycles);
    case Op::store: return on_memory(ordering_cycles(instruction));
    case Op::copy: return on_memory(0);
    case Op::atomic:
      return on_memory(instruction.space == Space::shared ? 2 * kSharedCycles
                                                          : ordering_cycles(instruction));
    case Op::warp:
      return static_cast<WarpOp>(instruction.variant) <= WarpOp::elect ? on_integer(1, 1)
                                                                       : on_memory(kSharedCycles);
    case Op::clock: return on_integer(1, 4);
    case Op::fence: return instruction.variant != 0 ? StaticCost{{1}, kFenceCycles} : StaticCost{};
    case Op::barrier: return on_memory(kBarrierCycles);
    case Op::call:
    case Op::ret:
    case Op::table: return {{2}, 2 * kBranchCycles};
    default: return instruction.cost;
  }
}

bool repeats(const BasicBlock& block, std::uint32_t index) {
  return std::find(block.successors.begin(), block.successors.end(), index) !=
         block.successors.end();
}

/// When each register's value is ready.
struct Readiness {
  std::uint32_t block = kAbsent;  ///< The one that wrote it.
  float cycles = 0;               ///< From the start of that block.
  std::uint32_t loads = 0;        ///< From the start of that block's Stretch.
};

/// Basic blocks that are one to ptxas, which turns the short body of an `if` into predicated
/// instructions. So a load in such a body is on its way together with those before it.
struct Stretch {
  std::uint32_t first = 0;
  std::uint32_t loads = 0;  ///< The longest chain so far.
  std::uint32_t loads_before_store = 0;
};

/// Whether the block is such a body, which the block before it enters or skips.
bool is_predicated(const std::vector<BasicBlock>& blocks,
                   const std::vector<std::vector<std::uint32_t>>& predecessors,
                   std::uint32_t index) {
  constexpr std::size_t kMostInstructions = 8;
  const auto is_plain = [](const Instruction& instruction) {
    return instruction.op == Op::jump || instruction.op == Op::compute ||
           ((instruction.op == Op::load || instruction.op == Op::store) &&
            instruction.order == MemoryOrder::weak);
  };
  const BasicBlock& body = blocks[index];
  return index > 0 && body.successors == std::vector{index + 1} &&
         predecessors[index] == std::vector{index - 1} &&
         predecessors[index + 1] == std::vector{index - 1, index} &&
         body.code.size() <= kMostInstructions && std::ranges::all_of(body.code, is_plain);
}

/// Half of an integer division is the divisor's reciprocal, which a loop computes only once.
bool divides_by_invariant(const Instruction& instruction, std::uint32_t block,
                          const std::vector<Readiness>& ready) {
  if (instruction.op != Op::compute) return false;
  const Operand& divisor = instruction.in[1];
  return is_one_of(instruction.primitive->name.substr(0, 5),
                   {"div.s", "div.u", "rem.s", "rem.u"}) &&
         (!divisor.is_unassigned() || ready[divisor.number].block != block);
}

/// A store to shared memory, and when it can be issued.
struct SharedStore {
  const Instruction* instruction = nullptr;
  float cycles = 0;
};

/// ptxas can tell two addresses apart if they are different offsets from one register.
float behind_shared_stores(const Instruction& load, const std::vector<SharedStore>& stores) {
  float cycles = 0;
  for (const auto& [store, issued] : stores) {
    if (store->in[0].number != load.in[0].number || store->offset == load.offset)
      cycles = std::max(cycles, issued);
  }
  return cycles;
}

/// ptxas may reorder a block's instructions, except that a load stays behind a store.
void estimate_block(BasicBlock& block, std::uint32_t index, Stretch& stretch,
                    std::vector<Readiness>& ready) {
  float longest = 0;
  float last_branch = 0;
  const std::uint32_t loads_paid = stretch.loads;
  std::vector<SharedStore> shared_stores;
  for (const Instruction& instruction : block.code) {
    const bool halved = repeats(block, index) && divides_by_invariant(instruction, index, ready);
    const StaticCost cost = cost_of(instruction) * (halved ? 0.55F : 1);
    Readiness result{index};
    for (const Operand& input : instruction.in) {
      if (!input.is_unassigned()) continue;
      const Readiness& value = ready[input.number];
      if (value.block == kAbsent || value.block < stretch.first) continue;
      if (value.block == index) result.cycles = std::max(result.cycles, value.cycles);
      result.loads = std::max(result.loads, value.loads);
    }
    if (instruction.op == Op::store && instruction.space != Space::shared) {
      stretch.loads_before_store = std::max(stretch.loads_before_store, result.loads);
    } else if (is_global_read(instruction)) {
      result.loads =
          1 + std::max(result.loads, instruction.read_only ? 0 : stretch.loads_before_store);
    }
    if (instruction.space == Space::shared && instruction.op == Op::store) {
      shared_stores.push_back({&instruction, result.cycles});
    } else if (instruction.space == Space::shared && instruction.op == Op::load) {
      result.cycles = std::max(result.cycles, behind_shared_stores(instruction, shared_stores));
    }
    if (instruction.op == Op::barrier) result.cycles = longest;
    if (cost.branches) result.cycles = std::max(result.cycles, last_branch);
    result.cycles += cost.latency;
    if (cost.branches) last_branch = result.cycles;
    for (const Operand& output : instruction.out) {
      if (output.is_unassigned()) ready[output.number] = result;
    }
    longest = std::max(longest, result.cycles);
    stretch.loads = std::max(stretch.loads, result.loads);
    block.cost = block.cost + cost;
  }
  block.load_depth = static_cast<float>(stretch.loads - loads_paid);
  block.cost.latency = std::max(longest, block.cost.slots.instructions);
}

/// Whether it is a run of loads, already unrolled by nvcc, that no earlier iteration holds up.
bool only_streams_in(const BasicBlock& block, const std::vector<Readiness>& ready) {
  constexpr int kFewestLoads = 4;
  constexpr float kMostPerLoad = 8;  // ptxas leaves a longer body as it is.
  int loads = 0;
  for (const Instruction& instruction : block.code) {
    if (instruction.op == Op::store && instruction.space != Space::shared) return false;
    loads += static_cast<int>(is_global_read(instruction));
  }
  // Follows the addresses back, to see whether one comes from a load in the iteration before.
  std::vector<std::uint32_t> needed;
  for (auto at = block.code.rbegin(); at != block.code.rend(); ++at) {
    const bool feeds = at->out[0].is_unassigned() && std::erase(needed, at->out[0].number) != 0;
    for (const Operand& input : at->in) {
      if (input.is_unassigned() && (feeds || is_global_read(*at))) needed.push_back(input.number);
    }
  }
  return loads >= kFewestLoads &&
         block.cost.slots.instructions <= kMostPerLoad * static_cast<float>(loads) &&
         std::none_of(needed.begin(), needed.end(),
                      [&](std::uint32_t reg) { return ready[reg].loads != 0; });
}

void estimate_terminator(BasicBlock& block, std::uint32_t index,
                         const std::vector<Readiness>& ready) {
  const Instruction& terminator = block.code.back();
  if (terminator.op != Op::branch || terminator.cost.slots.instructions == 0) return;
  const Readiness test =
      terminator.in[0].is_unassigned() ? ready[terminator.in[0].number] : Readiness{};
  const bool is_counted = test.loads == 0 && test.cycles <= kAluCycles + kCompareCycles;
  if (!repeats(block, index) || !is_counted || block.no_unroll ||
      block.yield_point != YieldPoint::none) {
    const bool goes_back = std::min(block.successors[0], block.successors[1]) <= index;
    block.cost.latency += goes_back ? 2 * kBranchCycles : kBranchCycles;
    return;
  }
  IssueSlots& slots = block.cost.slots;
  if (slots.integer < 1.5F) return;
  slots.instructions -= 3 * (1 - kUnrolledShare);
  slots.fp32 -= std::min(slots.fp32, 0.5F) * (1 - kUnrolledShare);
  slots.integer -= 1.5F * (1 - kUnrolledShare);
  if (block.load_depth == 1 && only_streams_in(block, ready)) block.load_depth = kBatchedShare;
}

}  // namespace

StaticCost arithmetic_cost(const Statement& statement) {
  std::vector<Type> types;
  for (const std::string_view modifier : statement.modifiers) {
    if (const auto type = type_named(modifier)) types.push_back(*type);
  }
  if (types.empty() || is_one_of(statement.opcode, {"mov", "cvta"})) return {};
  const Type type = types.back();
  if (statement.opcode == "cvt") return conversion_cost(statement, types.front(), type);
  StaticCost cost = type.is_float() ? float_cost(statement, type) : integer_cost(statement, type);
  if (statement.opcode == "setp") cost.latency = kCompareCycles;
  return cost;
}

void estimate_costs(FunctionIr& ir) {
  std::vector<Readiness> ready(ir.registers.size());
  const auto predecessors = predecessors_of(ir.blocks);
  Stretch stretch;
  bool follows_body = false;
  for (std::uint32_t index = 0; index < ir.blocks.size(); ++index) {
    const bool is_body = is_predicated(ir.blocks, predecessors, index);
    // The body may be skipped, so a load that always runs must not count on it to have waited.
    const bool goes_on =
        is_body || (follows_body && std::ranges::none_of(ir.blocks[index].code, is_global_read));
    if (!goes_on) stretch = {.first = index};
    follows_body = is_body;
    estimate_block(ir.blocks[index], index, stretch, ready);
    estimate_terminator(ir.blocks[index], index, ready);
  }
}

}  // namespace overlap::ptx
