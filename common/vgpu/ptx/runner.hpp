#pragma once

#include <array>
#include <vector>

#include "vgpu/ptx/state.hpp"
#include "vgpu/ptx/wait.hpp"

namespace overlap::ptx {

/// Runs one block at a time, by always taking the path that is earliest in the code. Threads that
/// must wait step aside, so none can keep another from running.
class Runner {
 public:
  explicit Runner(GridState& grid) : state_(grid), blocks_(grid.program.blocks) {}

  void start(std::uint64_t index, int sm);
  /// Throws KernelFault.
  Step run(Nanoseconds now);
  bool woken() const;
  const SourceLine& waiting_at() const;

 private:
  enum class Halt : std::uint8_t { barrier, warp, waiting, yielded };
  struct Halted {
    Halt reason;
    Path path;
    std::uint32_t barrier = 0;
    Wait wait;
  };
  struct Barrier {
    Threads arrived;
    std::uint32_t expected = 0;  ///< 0 for all live threads.
    int ayes = 0;
    Chain chain;
  };

  // In runner.cpp. Those that return a bool say whether the present path goes on.
  void run_path();
  bool pass_gate(const BasicBlock& block);
  void charge(const BasicBlock& block);
  void narrow_chain(Path& path);
  void follow_in_warps();
  bool leave(const BasicBlock& block);
  bool branch(const BasicBlock& block);
  bool go_to(std::uint32_t block);
  bool repeat(const Loop& loop, LoopHistory& history);
  void hurry(const Loop& loop);
  void scatter(const BasicBlock& block);
  void retire(const Threads& threads);
  bool pause();
  /// The ready path at that place, which is made if there is none.
  Path& place_for(std::uint32_t block, std::uint32_t depth, bool exchanged);
  void enqueue(const Path& path);
  bool is_alone() const { return ready_.empty() && halted_.empty(); }
  Work take_work();

  // In halts.cpp.
  Halted& halt(Halt reason);
  template <class Test>
  bool resume_if(Test test);
  bool arrive(const BasicBlock& block);
  bool release_barriers();
  bool gather_warps(const BasicBlock& block);
  bool release_warps(bool regardless);
  bool end_waits();
  /// Called when no path is ready, and some are halted. Says whether one now is.
  bool unblock();
  Step idle_step();
  const Halted* first_waiter() const;
  const Instruction& waiting_instruction(const Halted& waiter) const;

  BlockState state_;
  const std::vector<BasicBlock>& blocks_;
  std::vector<Path> ready_;  ///< The next to run is last.
  std::vector<Halted> halted_;
  std::vector<Barrier> barriers_;
  SlotCounts<double> slots_;
  Chain longest_;
  bool paused_ = false;
  double spins_ = 0;  ///< Of the clock-bound loop that was entered last.
  std::uint32_t pauses_ = 0;
  std::uint32_t turns_ = 0;  ///< Of loops that do not look like waits.
  std::uint32_t polls_ = 0;  ///< Of those that do.
};

}  // namespace overlap::ptx
