#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "vgpu/ptx/chain.hpp"
#include "vgpu/ptx/global_memory.hpp"
#include "vgpu/ptx/grid.hpp"
#include "vgpu/ptx/register.hpp"
#include "vgpu/ptx/threads.hpp"

namespace overlap::ptx {

/// Threads that are at the same place in the code. They run together, across warps.
struct Path {
  std::uint32_t block = 0;
  std::uint32_t depth = 0;  ///< Of calls.
  bool exchanged = false;   ///< Its warp operation takes its values from BlockState::exchange.
  alignas(16) Chain chain;  ///< Aligned, so that a copy need not wait for a store to it.
  Threads threads;

  void absorb(const Path& other) {
    threads.add(other.threads);
    chain.join(other.chain);
  }
};

/// How many of a basic block's loads went beyond the SM, by how far.
struct FarLoads {
  std::uint16_t l2 = 0;
  std::uint16_t device = 0;
  std::uint16_t host = 0;
};

/// What one block learns about a loop saves the next from searching.
struct LoopHistory {
  std::uint64_t iterations = 0;  ///< That the last wait skipped.
  int patience = 0;              ///< Iterations to let pass after it proves to be no wait.
  int countdown = 0;
};

/// Bank conflicts seldom change, so each instruction measures them only now and then.
struct ConflictSample {
  std::uint32_t passes = 1;
  std::uint32_t lifetime = 0;

  bool is_due() const { return lifetime == 0; }
  /// Counts as one use of the sample.
  std::uint32_t extra_passes(std::uint32_t warps) {
    --lifetime;
    return warps * (passes - 1);
  }
};

/// Atomic operations queue at each cache line, so the fewer lines one instruction ever uses, the
/// slower it is.
struct AtomicSpread {
  std::uint64_t lowest = ~0ULL;
  std::uint64_t highest = 0;

  /// How many such queues it keeps busy, now that it has used this position too.
  double queues_with(std::uint64_t position) {
    constexpr std::uint64_t kMostQueues = 150;
    lowest = std::min(lowest, position / kCacheLineBytes);
    highest = std::max(highest, position / kCacheLineBytes);
    return static_cast<double>(std::min(highest - lowest + 1, kMostQueues));
  }
};

inline Dim3 position_in(const Dim3& size, std::uint64_t index) {
  if (index < size.x) return {static_cast<std::uint32_t>(index), 0, 0};
  return {static_cast<std::uint32_t>(index % size.x),
          static_cast<std::uint32_t>(index / size.x % size.y),
          static_cast<std::uint32_t>(index / size.x / size.y)};
}

enum class Agreement : std::uint8_t { none, some, all };

class Runner;

struct GridState {
  GridState(const Program& decoded, LaunchConfig launch, Memory& memory);
  ~GridState();
  /// Makes the buffers, which a grid does not need while it is only queued.
  void prepare();

  const Program& program;
  LaunchConfig config;
  int threads;
  int warps;
  std::uint64_t unfinished_blocks;
  GlobalMemory global;
  FormRules rules;
  std::vector<std::size_t> row_offsets;  ///< Of each register, in the buffer that holds its bank.
  std::size_t uniform_bytes = 0;
  std::size_t frame_bytes = 0;
  Buffer common_rows;        ///< The other banks, which all blocks share.
  Buffer unmasked;           ///< A result on its way to only some lanes.
  std::vector<float> turns;  ///< The cycles for which each basic block takes a warp's scheduler.
  std::vector<LoopHistory> loops;
  std::vector<ConflictSample> conflicts;
  std::vector<AtomicSpread> spreads;
  std::vector<std::unique_ptr<Runner>> idle_runners;
};

/// The registers and memory of a running block, and the path whose instructions it is executing.
class BlockState {
 public:
  explicit BlockState(GridState& owner);

  void start(std::uint64_t index, int sm);
  /// Must follow each change to the path's threads or depth.
  void focus();
  /// Runs all of a basic block but its last instruction, for the path's threads.
  void execute(const BasicBlock& block);
  void execute(const Instruction& instruction);
  void write_clock(const Instruction& instruction, double time);
  /// Gives the path's threads one value.
  void fill(const Operand& target, std::uint64_t value) {
    owns(target) ? reg(target).take_form({value}) : fill_lanes(target, value);
  }

  Register& reg(const Operand& operand) { return registers_[operand.number]; }
  const std::byte* row(const Operand& operand, int warp) {
    Register& held = reg(operand);
    if (!held.has_rows) write_rows(operand);
    return held.rows + warp * std::size_t{operand.stride};
  }
  /// For changing some of its lanes.
  std::byte* row_to_change(const Operand& operand, int warp) {
    const std::byte* values = row(operand, warp);
    if (operand) reg(operand).take_rows();
    return const_cast<std::byte*>(values);
  }
  /// Whether the path's threads are the only ones that may yet read the register.
  bool owns(const Operand& operand) const { return has_everyone_ || operand.bank != Bank::frame; }
  /// For changing the lanes of all the path's threads.
  std::byte* rows_to_replace(const Operand& operand) {
    if (owns(operand)) reg(operand).take_rows();
    return row_to_change(operand, 0);
  }
  [[gnu::always_inline]] std::uint64_t value(const Operand& operand, int thread) const {
    const Register& held = registers_[operand.number];
    const auto index = static_cast<std::size_t>(thread);
    if (held.shape == kShapeless) {
      return get_lane(held.rows + index / kWarpSize * operand.stride, operand.width,
                      index % kWarpSize);
    }
    const std::uint64_t bits =
        held.shape == kFlat ? held.form.base : held.form.at(columns_[index], block_rows_[index]);
    return operand.width == Width::wide ? bits
                                        : bits & (operand.width == Width::word ? 0xFFFFFFFF : 1);
  }
  std::uint64_t value(const Operand& operand, int warp, int lane) const;
  int column_of(int thread) const { return static_cast<int>(columns_[thread]); }
  /// Those of the path's threads for which a predicate holds, or with `negated` fails.
  Threads where(const Operand& predicate, bool negated);
  /// Moves those out of the path into `chosen`.
  void split_off(const Operand& predicate, bool negated, Threads& chosen);
  Agreement agreement(const Operand& predicate, bool negated);
  /// The largest value among the path's threads.
  std::uint64_t largest(const Operand& operand) const;

  /// Shared or parameter memory, or the first thread's local memory.
  std::span<std::byte> memory_of(Space space) {
    if (space == Space::shared) return {shared_.data(), shared_bytes_};
    return space == Space::local ? std::span(local_.data(), local_stride_) : grid.config.parameters;
  }

  /// Makes room for a call from the path's depth, and gives where its threads return to.
  std::uint32_t* enter_call(const Instruction& call);
  const std::uint32_t* return_blocks() const { return frames_[path.depth].return_blocks.data(); }

  /// The path's own time, which is ahead of the scheduler's by the work not yet paid for.
  double time() const {
    return static_cast<double>(now) + path.chain.length() / grid.config.cycles_per_nanosecond;
  }

  std::string name_thread(int thread) const;
  /// Throws a KernelFault that blames a thread, or else the path's first.
  [[noreturn]] void fail(FaultCause cause, const Instruction& instruction, std::string_view deed,
                         int thread = -1, std::uint64_t address = 0) const;

  GridState& grid;
  Path path;
  Path entrance;  ///< All of the threads, before they start.
  Threads live;
  Nanoseconds now = 0;
  Work work;  ///< Only what is not known before run time.
  double queued_atomics = 0;
  FarLoads far_loads;
  Window own_window;  ///< The last onto shared, local or parameter memory.

  int first_thread = 0;
  int last_thread = 0;
  int warps = 0;  ///< How many have some of its threads.
  int first_column = 0;
  int first_row = 0;
  bool in_one_row = false;
  int consecutive_threads = 0;  ///< How many the path has, or 0 if there is a gap among them.

  /// The values that threads at different warp operations bring to each other.
  std::vector<std::uint64_t> exchange;
  Threads exchanging;

 private:
  struct Frame {
    Buffer registers;
    std::vector<std::uint32_t> return_blocks;
  };

  void compute(const Instruction& instruction);
  void compute_alone(const Instruction& instruction);
  void compute_rows(const Instruction& instruction);
  /// Makes a register's rows agree with its form.
  void write_rows(const Operand& operand);
  void place_registers();
  void switch_frame();
  void fill_lanes(const Operand& target, std::uint64_t value);
  void blend(const Operand& target, const std::byte* source, std::uint32_t stride);
  std::uint32_t frame_start(std::uint32_t depth) const;
  void add_frame();
  void set_block_values(BlockValue first, std::initializer_list<std::uint32_t> values);

  std::vector<Register> registers_;
  const std::uint32_t* columns_ = nullptr;     ///< Each thread's x...
  const std::uint32_t* block_rows_ = nullptr;  ///< ...and y.
  std::uint32_t frame_depth_ = 0;              ///< Of the frame that `registers_` stands for.
  std::array<std::uint32_t, static_cast<int>(BlockValue::count)> block_values_{};
  Buffer uniforms_;
  Buffer shared_;
  std::uint32_t shared_bytes_;
  std::vector<std::byte> local_;
  std::uint32_t local_stride_ = 0;
  std::vector<Frame> frames_;
  int first_warp_ = 0;
  int warp_count_ = 0;  ///< From the path's first warp to its last.
  bool solid_ = true;   ///< No other live thread lies among those.
  bool has_everyone_ = true;
  double latest_clock_ = 0;
};

/// The instructions that are not BlockState's own.
void run_warp_op(BlockState& state, const Instruction& instruction);
void print_formatted(BlockState& state, const Instruction& instruction);
[[noreturn]] void fail_assertion(BlockState& state, const Instruction& instruction);

}  // namespace overlap::ptx
