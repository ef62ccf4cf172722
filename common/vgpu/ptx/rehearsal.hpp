#pragma once

#include <cstdint>
#include <vector>

#include "vgpu/ptx/wait.hpp"

namespace overlap::ptx {

/// What an iteration did, leaving out the values that can only move steadily one way. If two have
/// the same course, so have all between them.
struct Course {
  /// An operation such as `%` is steady while either its result or what it takes off stays the
  /// same.
  struct Periodic {
    std::uint64_t result = 0;
    std::uint64_t taken_off = 0;
  };

  std::vector<std::uint64_t> decisions;  ///< Comparisons, addresses and lengths of sleep.
  std::vector<Periodic> periodic;        ///< Hashed over the threads.
};

/// One iteration of a loop, run for what it shows. It leaves memory as it found it.
class Rehearsal {
 public:
  Rehearsal(BlockState& state, const Loop& loop, bool alone)
      : state_(state), loop_(loop), alone_(alone) {}

  /// Whether all of the path's threads come round again without an effect.
  bool run(double time);

  Course course;
  Wait wait;  ///< With its period and its watches.
  bool reads_clock = false;

 private:
  void come_round(const Threads& all);
  void execute(const Instruction& instruction);
  void compute(const Instruction& instruction);
  void note_which_is_ahead(const Instruction& comparison);
  std::uint64_t hash_of(const Operand& operand) const;
  void access(const Instruction& instruction);
  void watch(std::uint64_t pointer, std::uint32_t bytes);
  void undo_changes(std::size_t first_watch);
  void leave(const BasicBlock& block, std::uint32_t index, const Threads& all);
  void send(const Threads& threads, std::uint32_t from, std::uint32_t to);

  BlockState& state_;
  const Loop& loop_;
  bool alone_;
  bool harmless_ = true;
  double time_ = 0;
  double tick_ = 0;
  std::vector<Threads> arrivals_;  ///< At each of the loop's basic blocks.
};

}  // namespace overlap::ptx
