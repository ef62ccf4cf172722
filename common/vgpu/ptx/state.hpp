#pragma once

#include <array>
#include <bit>
#include <memory>
#include <string>
#include <vector>

#include "vgpu/ptx/global_memory.hpp"
#include "vgpu/ptx/grid.hpp"

namespace overlap::ptx {

inline constexpr float kSmCacheCycles = 36;
inline constexpr float kL2CacheCycles = 320;
/// Only for comparing chains, and for a poll's period. The scheduler knows the true latency.
inline constexpr float kDeviceMemoryCycles = 600;
inline constexpr std::uint32_t kLoadsPerHostTrip = 3;

/// Some of a block's threads.
struct Threads {
  std::array<std::uint32_t, kMostWarps> lanes{};
  std::uint32_t warps = 0;  ///< Those that have any.

  bool empty() const { return warps == 0; }
  int count() const;
  void set(int warp, std::uint32_t mask) {
    lanes[warp] = mask;
    warps = (warps & ~(1U << warp)) | std::uint32_t{mask != 0} << warp;
  }
  void add(const Threads& other) {
    for (int warp = 0; warp < kMostWarps; ++warp) lanes[warp] |= other.lanes[warp];
    warps |= other.warps;
  }
  void remove(const Threads& other) {
    for (const int warp : SetBits{other.warps}) set(warp, lanes[warp] & ~other.lanes[warp]);
  }
};

/// What some threads have waited for, one thing after another, since the block last resumed.
struct Chain {
  double cycles = 0;
  std::uint64_t loads = 0;

  double length() const { return cycles + kDeviceMemoryCycles * static_cast<double>(loads); }
  void join(const Chain& other) {
    if (other.length() > length()) *this = other;
  }
};

/// Threads that are at the same place in the code. They run together, across warps.
struct Path {
  std::uint32_t block = 0;
  std::uint32_t depth = 0;  ///< Of calls.
  bool exchanged = false;   ///< Its warp operation takes its values from BlockState::exchange.
  Chain chain;
  Threads threads;
};

/// The farthest place that a basic block's loads went to.
enum class Reach : std::uint8_t { sm, l2, device, host };

/// What one block learns about a loop saves the next from searching.
struct LoopHistory {
  std::uint64_t iterations = 0;  ///< That the last wait skipped.
  int patience = 0;              ///< Iterations to let pass after it proves to be no wait.
  int countdown = 0;
};

/// Bank conflicts seldom change, so each instruction measures them only now and then.
struct ConflictSample {
  std::uint32_t passes = 1;
  std::uint32_t age = 0;
};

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
  Buffer thread_values;
  Buffer scratch;
  Buffer unmasked;  ///< A result on its way to only some lanes.
  std::vector<LoopHistory> loops;
  std::vector<ConflictSample> conflicts;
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
  void fill(const Operand& target, std::uint64_t value);

  std::byte* row(const Operand& operand, int warp) const {
    const BankView& bank = banks_[static_cast<int>(operand.bank)];
    return bank.base + operand.offset * bank.scale + warp * operand.stride;
  }
  std::uint64_t value(const Operand& operand, int warp, int lane) const {
    return get_lane(row(operand, warp), operand.width, lane);
  }
  /// Those of the path's threads for which a predicate holds, or with `negated` fails.
  Threads where(const Operand& predicate, bool negated) const;
  Agreement agreement(const Operand& predicate, bool negated) const;
  /// The largest value among the path's threads.
  std::uint64_t largest(const Operand& operand) const;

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
  Threads live;
  Nanoseconds now = 0;
  Work work;  ///< Only what is not known before run time.
  Reach reach = Reach::sm;
  std::array<std::uint32_t, static_cast<int>(BlockValue::count)> block_values{};

  Buffer shared;
  std::uint32_t shared_bytes;
  std::vector<std::byte> local;
  std::uint32_t local_stride = 0;

  /// The values that threads at different warp operations bring to each other.
  std::vector<std::uint64_t> exchange;
  Threads exchanging;

 private:
  struct BankView {
    std::byte* base;
    std::size_t scale;
  };
  struct Frame {
    Buffer registers;
    std::vector<std::uint32_t> return_blocks;
  };

  void compute(const Instruction& instruction);
  void blend(const Operand& target, const std::byte* source, std::uint32_t stride);
  std::uint64_t read_parameter(const Instruction& instruction) const;
  std::uint32_t frame_start(std::uint32_t depth) const;
  void add_frame();

  std::array<BankView, 5> banks_{};
  Buffer uniforms_;
  std::vector<Frame> frames_;
  int first_warp_ = 0;
  int warp_count_ = 0;  ///< From the path's first warp to its last.
  bool solid_ = true;   ///< No other live thread lies among those.
  double latest_clock_ = 0;
};

/// The instructions that are not BlockState's own.
void access_memory(BlockState& state, const Instruction& instruction);
void copy_memory(BlockState& state, const Instruction& instruction);
void run_warp_op(BlockState& state, const Instruction& instruction);
void print_formatted(BlockState& state, const Instruction& instruction);
[[noreturn]] void fail_assertion(BlockState& state, const Instruction& instruction);

/// The window that holds an access by one thread, which faults if there is none.
Window find_window(BlockState& state, const Instruction& instruction, std::uint64_t address,
                   int thread);
/// Adds what some warps fetched or wrote to the block's work.
void pay_for_traffic(BlockState& state, const Window& window, const Traffic& traffic, bool writes,
                     std::uint64_t warps);
/// The address that a thread's load, store or atomic operation names.
std::uint64_t address_used(const BlockState& state, const Instruction& instruction, int warp,
                           int lane);
/// Carries one out for some lanes of a warp, whose host addresses are known.
void move_data(BlockState& state, const Instruction& instruction, int warp, std::uint32_t lanes,
               const std::uint64_t* pointers);

}  // namespace overlap::ptx
