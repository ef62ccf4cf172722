#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ordering/memory_model.hpp"
#include "vgpu/ptx/execute/primitives/primitives.hpp"
#include "vgpu/ptx/memory.hpp"
#include "vgpu/ptx/parse/types.hpp"

namespace overlap::ptx {

inline constexpr std::uint32_t kAbsent = ~0U;

/// Zeroed bytes on a cache-line boundary, with a row to spare for vector loops that read too far.
class Buffer {
 public:
  void resize(std::size_t bytes) { lines_.resize(bytes / sizeof(Line) + 5); }
  std::byte* data() { return reinterpret_cast<std::byte*>(lines_.data()); }
  const std::byte* data() const { return reinterpret_cast<const std::byte*>(lines_.data()); }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines_;
};

/// Where a register's rows (see rows.hpp) are kept.
/// The first two hold one for all warps, the rest one for each.
enum class Bank : std::uint8_t {
  constant,
  uniform,     ///< The same throughout a block, and computed once when it starts.
  thread,      ///< The tables of ThreadValue.
  frame,       ///< Registers, a set for each depth of calls.
  scratch,     ///< Values that die within their basic block, so any lane may be overwritten.
  unassigned,  ///< While decoding, when the number is one of the FunctionIr's.
};

struct Operand {
  std::uint32_t number = 0;  ///< In Program::registers. An absent operand reads as 0.
  std::uint16_t stride = 0;  ///< From one warp's row to the next.
  Bank bank = Bank::constant;
  Width width = Width::none;

  explicit operator bool() const { return width != Width::none; }
  bool is_unassigned() const { return bank == Bank::unassigned; }
};

enum class ThreadValue : std::uint8_t { x, y, z, lane, warp, count };

/// Special registers that are the same throughout a block. Indices and sizes have an x, y and z.
enum class BlockValue : std::uint8_t {
  block_index = 0,
  sm = 3,
  cluster_index = 4,
  index_in_cluster = 7,
  cluster_rank = 10,
  block_size = 11,  ///< From here on they are the same throughout the grid.
  grid_size = 14,
  cluster_size = 17,
  clusters_in_grid = 20,
  cluster_blocks = 23,
  cluster_stride,  ///< See ClusterState::stride.
  is_explicit_cluster,
  sm_count,
  dynamic_shared_start,
  dynamic_shared_bytes,
  shared_bytes,
  reserved_shared_start,
  workspace_high,
  workspace_low,
  count,
};

enum class Op : std::uint8_t {
  compute,        ///< Runs a Primitive.
  parameter,      ///< Reads the kernel parameter at `offset`.
  block_value,    ///< Reads the BlockValue `offset`.
  frame_address,  ///< The local address of `offset` in this frame, or if `variant`, in the next.
  clock,          ///< Cycles, or if `variant`, nanoseconds.
  load,           ///< For these three, in[0] plus `offset` is the address.
  store,
  atomic,
  copy,           ///< in[2] bytes from the generic address in[1] to in[0].
  fence,          ///< Orders memory for the watchers. It takes time only if `variant`.
  async_control,  ///< The AsyncControl `variant`, which matters only to the watchers.
  warp,           ///< The WarpOp `variant`, among the lanes in[0], on the value in[1].
  print,
  cluster_arrive,  ///< The two halves of a cluster's barrier.
  cluster_wait,
  runtime_call,  ///< The RuntimeFunction `variant`. Its outputs are those of a RuntimeResult.

  // Each basic block ends with one of these.
  jump,
  branch,  ///< To the first successor if in[0] differs from `variant`, else to the second.
  table,
  call,
  ret,
  exit,
  barrier,  ///< The BarrierOp `variant` on barrier in[0], for in[1] threads, with the vote in[2].
  sleep,
  trap,
  assertion,
  refusal,  ///< Stands for what is not supported. `offset` is its place in Program::refusals.
};

enum class WarpOp : std::uint8_t {
  active_mask,
  sync,
  elect,
  shuffle_up,
  shuffle_down,
  shuffle_butterfly,
  shuffle_index,
  all,
  any,
  uniform,
  ballot,
  match_any,
  match_all,
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
};

/// The executor carries out asynchronous work at once. These say when a program may rely on it.
enum class AsyncControl : std::uint8_t {
  commit_copies,       ///< Closes the thread's group of cp.async operations.
  wait_for_copies,     ///< Waits for all but its latest `offset` groups.
  commit_bulk_copies,  ///< The same two for cp.async.bulk, which has groups of its own.
  wait_for_bulk_copies,
  /// The thread's open copies complete at the mbarrier at in[0] plus `offset`, in `space`.
  attach_copies,
  attach_bulk_copy,     ///< The same for the bulk copy that it has just started.
  launch_dependents,    ///< griddepcontrol.launch_dependents.
  wait_for_dependency,  ///< griddepcontrol.wait.
};

/// The semantics of an access or a fence in PTX's memory model. All but `weak` are strong.
enum class MemoryOrder : std::uint8_t { weak, volatile_, relaxed, acquire, release, acq_rel };

/// What else is known of the purpose of an access.
enum class AccessRole : std::uint8_t {
  ordinary,
  poll,       ///< A volatile load whose value is waited for or tested, as a flag's is.
  swap_seed,  ///< A plain load that gives a compare-and-swap its first guess.
  update,     ///< The load or the store of something like `x += 1`.
  swap,       ///< A compare-and-swap, which writes in[2] only if it finds in[1].
  exchange,
  mbarrier,    ///< An operation on an mbarrier object.
  async_copy,  ///< Part of a cp.async.
  bulk_copy,
  condition,  ///< The store that cudaGraphSetConditional makes.
};

enum class BarrierOp : std::uint8_t { sync, arrive, count, all, any };

/// Issue slots, in all and for each pipe. See Work.
template <class Number>
struct SlotCounts {
  Number instructions = 0;
  Number fp32 = 0;
  Number fp64 = 0;
  Number integer = 0;
  Number special = 0;
  Number memory = 0;

  void add(const SlotCounts<float>& other, Number times) {
    instructions += times * other.instructions;
    fp32 += times * other.fp32;
    fp64 += times * other.fp64;
    integer += times * other.integer;
    special += times * other.special;
    memory += times * other.memory;
  }
};
/// What one warp takes.
using IssueSlots = SlotCounts<float>;

/// What code costs one warp, as far as is known before it runs.
struct StaticCost {
  IssueSlots slots;
  float latency = 0;  ///< In cycles.
  /// It tests for a rare case and branches, so it cannot be interleaved with the next such one.
  bool branches = false;
};

struct Instruction {
  Op op = Op::compute;
  Rounding rounding = Rounding::nearest;
  std::uint8_t variant = 0;
  std::uint8_t elements = 1;      ///< Of a vector in memory.
  std::uint8_t access_bytes = 0;  ///< Of all the elements.
  Space space = Space::generic;
  AccessKind kind = AccessKind::read;
  bool is_tested = false;  ///< The value that it reads reaches a branch or an address.
  MemoryOrder order = MemoryOrder::weak;
  MemoryScope scope = MemoryScope::system;
  /// Its scope is the cluster. `scope` is then the block, as both are to any other kernel.
  bool reaches_cluster = false;
  AccessRole role = AccessRole::ordinary;
  bool adds = false;  ///< An atomic addition.
  /// An atomic addition or exchange whose result is not used, in a function that has both.
  bool tallies_or_resets = false;
  bool read_only = false;  ///< A load that no store of this kernel can affect.
  bool aligned = false;    ///< A barrier that all of its threads must reach at this instruction.
  /// A store of the PTX's own, and not a call's argument, which a real GPU keeps in a register.
  bool stores_data = false;
  bool in_group_code = false;  ///< See Statement.
  Type type;
  const Primitive* primitive = nullptr;
  std::array<Operand, 5> in;
  std::array<Operand, 4> out;
  const MemoryPrimitive* memory_primitive = nullptr;
  std::uint64_t offset = 0;
  std::uint32_t site = 0;  ///< Numbers the program's memory accesses.
  const SourceLine* source = nullptr;
  StaticCost cost;

  bool accesses_memory() const { return op >= Op::load && op <= Op::copy; }
  /// Whether it is a strong read whose result is used, so that it can see a flag.
  bool observes() const {
    if (op == Op::atomic) return variant != 0;
    return op == Op::load && (order > MemoryOrder::volatile_ || role == AccessRole::poll);
  }
  bool reaches_other_blocks() const { return scope != MemoryScope::block || reaches_cluster; }
  bool acquires() const { return order == MemoryOrder::acquire || order == MemoryOrder::acq_rel; }
  bool releases() const { return order >= MemoryOrder::release; }
};

/// Why threads may have to stop before a basic block's first instruction. They stop nowhere else.
enum class YieldPoint : std::uint8_t {
  none,
  clock,
  signal,
  poll,
  atomic,
  warp,
  primary,
  cluster_arrive,
  cluster_wait
};

struct BasicBlock {
  std::vector<Instruction> code;
  std::vector<std::uint32_t> successors;
  YieldPoint yield_point = YieldPoint::none;
  bool no_unroll = false;
  StaticCost cost;               ///< Its latency leaves out global loads.
  float load_depth = 0;          ///< The longest chain of global loads that it must wait for.
  std::uint32_t loop = kAbsent;  ///< The loop that it heads.
};

/// The basic blocks from `first` to `last`.
struct Loop {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  bool may_wait = false;         ///< It sleeps, makes a call, or reads a clock or a flag.
  bool clock_bound = false;      ///< Nothing but the time decides when it ends.
  std::vector<Operand> carried;  ///< The registers that one iteration hands to the next.
};

/// A `__shared__` variable of a fixed size.
struct SharedVariable {
  std::string_view name;  ///< Mangled.
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

/// Something that addresses are computed from.
struct PointerOrigin {
  enum class Kind : std::uint8_t {
    parameter,        ///< `value` is its offset.
    global_variable,  ///< `value` is its address.
    shared_variable,  ///< `value` is its place in Program::shared_variables.
    other_space,      ///< Local or dynamic shared memory.
  };

  Kind kind = Kind::parameter;
  std::uint64_t value = 0;

  bool operator==(const PointerOrigin&) const = default;
};

/// What is known of one memory instruction before it runs.
struct AccessSite {
  const Instruction* instruction = nullptr;  ///< Null if it can never run.
  /// A bit for each of Program::origins that its address may come from. None if that is unknown.
  std::uint64_t origins = 0;
  std::uint32_t shared_variable = kAbsent;  ///< See Program::shared_variable_of.
};

/// What a kernel has, beyond barriers for whole blocks, that orders one thread after another.
struct Orderings {
  bool within_blocks = false;   ///< Any of the below, or a barrier for part of a block.
  bool flags = false;           ///< A fence or a release.
  bool between_blocks = false;  ///< The same, with a scope beyond the block.
  bool async_copies = false;
  bool observations = false;  ///< See Instruction::observes.
};

/// A decoded kernel with all that it calls. A function's basic blocks are in an order such that
/// always running the earliest brings divergent threads together again.
struct Program {
  /// It starts with the register of absent operands, and one for each ThreadValue.
  Program();
  Operand add_register(Bank bank, Width width);
  Operand thread_value(ThreadValue value) const { return registers[1 + static_cast<int>(value)]; }
  /// The only one that a memory instruction can be meant for, or null.
  const SharedVariable* shared_variable_of(const Instruction& access) const {
    const std::uint32_t index = access_sites[access.site].shared_variable;
    return index == kAbsent ? nullptr : &shared_variables[index];
  }

  std::vector<BasicBlock> blocks;  ///< The kernel starts at the first.
  std::vector<Loop> loops;
  std::vector<Instruction> grid_prologue;  ///< Fills what of Bank::uniform all blocks share.
  std::vector<Instruction> block_prologue;
  std::vector<std::uint32_t> entries;  ///< The first block of each function of the module.
  std::vector<Operand> registers;
  std::vector<Operand> frame_registers;  ///< Those of them in Bank::frame.
  std::vector<std::pair<std::uint32_t, std::uint64_t>> constants;  ///< Numbers and values.
  std::vector<SharedVariable> shared_variables;                    ///< By offset.
  std::vector<PointerOrigin> origins;
  std::vector<AccessSite> access_sites;  ///< By Instruction::site.
  std::vector<std::string> refusals;     ///< Each says what is not supported, and where.
  Orderings orderings;
  std::uint32_t sites = 0;
  std::uint32_t kernel_local_bytes = 0;
  std::uint32_t call_local_bytes = 0;  ///< For each depth of calls.
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_start = 0;
  bool uses_reserved_shared = false;  ///< Where cooperative groups keep their scratch space.
  bool has_cluster_barrier = false;
  bool maps_shared_memory = false;  ///< It can reach the shared memory of its cluster's blocks.
  int estimated_registers = 0;
};

}  // namespace overlap::ptx
