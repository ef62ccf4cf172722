#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "vgpu/ptx/program.hpp"

namespace overlap::ptx {

/// One function on its way into a Program. Its blocks and loops are numbered from 0.
struct Draft {
  std::vector<BasicBlock> blocks;
  std::vector<Loop> loops;
  std::vector<Width> registers;
  std::uint32_t local_bytes = 0;
};

/// Drops unreachable blocks, puts the rest in the order that Program promises, and finds the loops.
void order_blocks(Draft& draft);

std::vector<std::vector<std::uint32_t>> predecessors_of(const std::vector<BasicBlock>& blocks);

struct Statement;

/// What an arithmetic instruction costs once ptxas has compiled it.
Price arithmetic_price(const Statement& statement);

/// How many instructions write each register.
std::vector<std::uint32_t> count_writers(const Draft& draft);

/// Finds the loops that may be waits, and the atomic operations whose results are awaited.
void classify_loops(Draft& draft);

void price_blocks(Draft& draft);

class Linker;

/// Moves what is the same for all of a block's threads into the program's prologue.
void hoist_invariants(Draft& draft, Linker& linker);

/// Packs the many registers of PTX into few rows. All of a program's functions share one layout.
class RegisterAllocator {
 public:
  void allocate(Draft& draft, Program& program);
  /// How many 32-bit registers the rows come to.
  int words() const;

 private:
  /// The registers of one width in one bank.
  using Pool = std::vector<Operand>;
  static constexpr std::size_t kPools = 8;

  std::array<Pool, kPools> pools_;
};

}  // namespace overlap::ptx
