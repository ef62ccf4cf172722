#include "vgpu/ptx/watch/first_values/watcher.hpp"

#include <fmt/format.h>

#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "vgpu/ptx/execute/access.hpp"
#include "vgpu/ptx/watch/first_values/control_flow.hpp"
#include "vgpu/ptx/watch/first_values/memory_flow.hpp"
#include "vgpu/ptx/watch/first_values/register_flow.hpp"

namespace overlap::ptx::first_values {
namespace {

/// A block's registers are all defined until it loads something undefined. Until then its stores
/// only mark bytes as written, and memory that is wholly written costs one test for each access.
/// From then on, each of its instructions is followed.
class FirstValuesWatcher final : public Watcher {
 public:
  explicit FirstValuesWatcher(LaunchContext launch) : launch_(std::move(launch)) {}

  std::vector<Topic> topics() const override {
    return {Topic::blocks, Topic::global_memory, Topic::shared_memory, Topic::private_memory,
            Topic::instructions};
  }

  void on_grid_start(GridState& grid) override { allocations_.resize(grid.program.sites); }

  void on_block_start(BlockState& block) override {
    if (block.slot >= blocks_.size()) blocks_.resize(block.slot + 1);
    std::unique_ptr<BlockTaint>& taints = blocks_[block.slot];
    if (!taints) taints = std::make_unique<BlockTaint>(block);
    taints->is_followed = false;
    const bool is_of_cluster = block.grid.program.maps_shared_memory;
    const std::uint32_t slot = is_of_cluster ? block.cluster->slot : block.slot;
    while (slot >= shared_.size())
      shared_.emplace_back(block.reachable_shared().size(), Contents::undefined);
    taints->shared = &shared_[slot];
    if (!is_of_cluster || block.cluster->started == 1) forget_values(block, shared_[slot]);
  }

  void on_allocation(const Instruction& instruction, AccessKind, const Region& region) override {
    allocations_[instruction.site] = launch_.memory.find(region.begin);
  }

  void on_access(BlockState& block, const MemoryAccess& access) override {
    BlockTaint& taints = *blocks_[block.slot];
    if (access.window.space == Space::shared) {
      if (taints.is_followed || !taints.shared->is_clean()) look_closer(taints, access);
      return;
    }
    ShadowedMemory* allocation = allocation_of(access);
    if (taints.is_followed) return look_closer(taints, access);
    if (is_clean(allocation)) return;
    if (access.instruction.op != Op::store || !access.is_one_row())
      return look_closer(taints, access);
    // A row of global memory has no gaps.
    allocation->shadow.define(access.first_address() - allocation->begin, access.row_bytes());
  }

  void on_element(BlockState& block, const Instruction& instruction, const Window& window,
                  std::uint64_t address) override {
    if (!blocks_[block.slot]->is_followed) {
      ShadowedMemory* allocation = allocations_[instruction.site].get();
      if (is_clean(allocation)) return;
      if (instruction.op == Op::store)
        return allocation->shadow.define(address - allocation->begin, instruction.access_bytes);
    }
    Watcher::on_element(block, instruction, window, address);
  }

  void on_instruction(BlockState& block, const Instruction& instruction) override {
    BlockTaint& taints = *blocks_[block.slot];
    if (!taints.is_followed) return;
    if (taints.followed_ahead > 0) {
      --taints.followed_ahead;
    } else {
      follow_in_basic_block(taints, instruction);
    }
  }

  void on_shuffle_from_absent_lane(BlockState& block, const Instruction& shuffle, int thread,
                                   int lane) override {
    if (shuffle.source->in_library) return;  // See is_library_scratch.
    BlockTaint& taints = *blocks_[block.slot];
    if (!taints.is_followed) taints.follow();
    const auto [origin, is_new] = shuffle_origins_.try_emplace(&shuffle);
    if (is_new)
      origin->second = launch_.memory.origins().add(describe(block, shuffle, thread, lane));
    Taint taint = Taint{.origin = origin->second}.spread_to(low_bits(32));
    taint.term = taints.new_term();
    taints[shuffle.out[0]].set(thread, taint);
  }

 private:
  UnwrittenRead describe(const BlockState& block, const Instruction& shuffle, int thread,
                         int lane) const {
    const Index site = launch_.site_of(*shuffle.source);
    return {
        .site = site,
        .operation = launch_.operation,
        .operation_site = launch_.site,
        .reader = fmt::format("In `{}`, {} gets 4 bytes", launch_.kernel,
                              block.grid.describe_thread(block.index, thread)),
        .memory = {
            .identity = fmt::format("shuffle {}", site),
            .place = fmt::format(
                "by a shuffle from lane {}, which does not make that call or is not in its mask",
                lane),
            .fix = "Have the lanes that give a value make the shuffle too, and name them in its "
                   "mask, which __activemask() need not do. Take it out "
                   "of the `if`, and put only the use of its result in there."}};
  }

  [[gnu::noinline]] void follow_in_basic_block(BlockTaint& taints, const Instruction& instruction) {
    const BlockState& block = taints.block;
    const BasicBlock& code = block.grid.program.blocks[block.path.block];
    if (&instruction == &code.code.front()) ControlFlow::on_arrival(taints, block.path.block);
    follow(taints, instruction);
    if (&instruction == &code.code.back()) offer_to_warp(taints, code);
  }

  static void forget_values(const BlockState& block, Shadow& shared) {
    if (shared.size() == 0) return;
    shared.reset(Contents::undefined);
    // What lies beyond the kernel's own shared memory is the driver's, which prepares it.
    const Program& program = block.grid.program;
    const std::uint32_t dynamic = block.grid.config.dynamic_shared_bytes;
    const std::uint64_t own =
        dynamic == 0 ? program.static_shared_bytes : program.dynamic_shared_start + dynamic;
    const std::uint64_t each = program.maps_shared_memory ? block.cluster->stride : shared.size();
    for (std::uint64_t start = 0; own < each && start < shared.size(); start += each)
      shared.define(start + own, each - own);
  }

  static bool is_clean(const ShadowedMemory* allocation) {
    return allocation == nullptr || allocation->shadow.is_clean();
  }

  ShadowedMemory* allocation_of(const MemoryAccess& access) const {
    return access.window.is_allocation ? allocations_[access.instruction.site].get() : nullptr;
  }

  [[gnu::noinline]] void look_closer(BlockTaint& taints, const MemoryAccess& access) {
    const Instruction& instruction = access.instruction;
    const Space space = access.window.space;
    const ShadowView view =
        space == Space::global ? ShadowView::of(allocation_of(access)) : taints.view_of(space);
    if (!taints.is_followed) {
      const bool only_writes = instruction.op == Op::atomic
                                   ? replaces(instruction) && instruction.variant == 0
                                   : access.writes();
      if (only_writes) return define(taints.block, view, access);
      if (is_library_scratch(instruction, space) || is_defined(taints.block, view, access)) return;
      taints.follow();
    }
    memory_flow_.on_access(taints, view, access);
  }

  void follow(BlockTaint& taints, const Instruction& instruction) {
    const ThreadMask& threads = taints.block.path.threads;
    switch (instruction.op) {
      case Op::compute: return follow_compute(taints, instruction);
      case Op::warp: return follow_warp_op(taints, instruction);
      case Op::load:
      case Op::store:
      case Op::atomic: return check_address(taints, instruction);
      case Op::branch:
      case Op::table: return control_flow_.on_branch(taints, instruction);
      case Op::ret: return ControlFlow::on_arrival(taints, kAbsent);
      case Op::barrier:
        if (instruction.out[0]) follow_vote(taints, instruction);
        return;
      case Op::copy:
      case Op::call:
        for (const Operand& input : instruction.in) {
          report(taints, taints[input], threads, Use::address, instruction);
        }
        return;
      case Op::runtime_call:
        for (const Operand& input : instruction.in) {
          report(taints, taints[input], threads, Use::address, instruction);
        }
        taints[instruction.out[1]].clear(threads);
        break;
      case Op::print: report(taints, taints.steered, threads, Use::print, instruction); break;
      case Op::trap:
      case Op::assertion: return report(taints, taints.steered, threads, Use::trap, instruction);
      default: break;
    }
    taints[instruction.out[0]].clear(threads);
  }

  /// A thread's own arrays are exempt, as the math library indexes one by its argument. What is
  /// loaded from them, or stored, is then undefined.
  void check_address(BlockTaint& taints, const Instruction& access) {
    const RegisterTaint& addresses = taints[access.in[0]];
    const ThreadMask threads = both(addresses.threads(), taints.block.path.threads);
    if (threads.empty()) return;
    const Space space = space_of(access, taints.block.value(access.in[0], threads.first()));
    if (space != Space::local) report(taints, addresses, threads, Use::address, access);
  }

  void report(const BlockTaint& taints, const RegisterTaint& values, const ThreadMask& threads,
              Use use, const Instruction& user) {
    if (!values.reaches(threads)) return;
    const Origin origin = values.of(both(values.threads(), threads).first()).origin;
    launch_.memory.origins().report(origin, use, launch_.site_of(*user.source), taints.block.now);
  }

  LaunchContext launch_;
  std::vector<std::unique_ptr<BlockTaint>> blocks_;           ///< By BlockState::slot.
  std::vector<std::shared_ptr<ShadowedMemory>> allocations_;  ///< By Instruction::site.
  std::deque<Shadow> shared_;  ///< By the slot of the block, or of the cluster that maps it.
  std::map<const Instruction*, Origin> shuffle_origins_;
  MemoryFlow memory_flow_{launch_};
  ControlFlow control_flow_{launch_};
};

}  // namespace

std::unique_ptr<Watcher> make_watcher(LaunchContext launch) {
  return std::make_unique<FirstValuesWatcher>(std::move(launch));
}

}  // namespace overlap::ptx::first_values
