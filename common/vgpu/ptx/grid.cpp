#include "vgpu/ptx/grid.hpp"

#include "vgpu/ptx/runner.hpp"

namespace overlap::ptx {
namespace {

/// Borrows a Runner from the grid for as long as it is under way.
class GridBlock final : public Block {
 public:
  GridBlock(GridState& grid, std::uint64_t index) : grid_(grid), index_(index) {}

  Step run(Nanoseconds now, int sm) override {
    try {
      if (!runner_) start(sm);
      const Step step = runner_->run(now);
      if (step.status == Status::finished) finish();
      return step;
    } catch (KernelFault& fault) {
      fault_ = std::move(fault);
      grid_.global.flush();
      return {Status::faulted};
    }
  }

  bool woken() const override { return runner_ && runner_->woken(); }
  const SourceLine& waiting_at() const override {
    return runner_ ? runner_->waiting_at() : fault_.source;
  }
  const KernelFault& fault() const override { return fault_; }

 private:
  void start(int sm) {
    if (grid_.idle_runners.empty()) grid_.idle_runners.push_back(std::make_unique<Runner>(grid_));
    runner_ = std::move(grid_.idle_runners.back());
    grid_.idle_runners.pop_back();
    runner_->start(index_, sm);
  }

  void finish() {
    grid_.idle_runners.push_back(std::move(runner_));
    if (--grid_.unfinished_blocks != 0) return;
    grid_.idle_runners.clear();
    grid_.global.flush();
  }

  GridState& grid_;
  std::uint64_t index_;
  std::unique_ptr<Runner> runner_;
  KernelFault fault_;
};

float turns_for(const Slots& slots, const IssueRates& rates) {
  return static_cast<float>(
      kWarpSchedulers * std::max({slots.instructions / rates.instructions, slots.fp32 / rates.fp32,
                                  slots.fp64 / rates.fp64, slots.integer / rates.integer,
                                  slots.special / rates.special}));
}

void fill_thread_values(GridState& grid) {
  const Dim3& size = grid.config.block;
  for (std::uint32_t thread = 0; thread < static_cast<std::uint32_t>(grid.warps) * kWarpSize;
       ++thread) {
    std::uint32_t number = grid.program.thread_value(ThreadValue::x).number;
    for (const std::uint32_t value :
         {thread % size.x, thread / size.x % size.y, thread / size.x / size.y, thread % kWarpSize,
          thread / kWarpSize}) {
      lanes_of<std::uint32_t>(grid.common_rows.data() + grid.row_offsets[number++])[thread] = value;
    }
  }
}

}  // namespace

GridState::GridState(const Program& decoded, LaunchConfig launch, Memory& memory)
    : program(decoded),
      config(std::move(launch)),
      threads(static_cast<int>(config.block.count())),
      warps((threads + kWarpSize - 1) / kWarpSize),
      unfinished_blocks(config.grid.count()),
      global(memory, program.sites, config.cache_bytes),
      rules(config.block.x, config.block.y),
      loops(program.loops.size()),
      conflicts(program.sites),
      spreads(program.sites) {}

GridState::~GridState() = default;

void GridState::prepare() {
  std::size_t common_bytes = 0;
  row_offsets.reserve(program.registers.size());
  for (const Operand& reg : program.registers) {
    std::size_t& bytes = reg.bank == Bank::uniform ? uniform_bytes
                         : reg.bank == Bank::frame ? frame_bytes
                                                   : common_bytes;
    row_offsets.push_back(bytes);
    bytes += round_up(std::size_t{row_bytes(reg.width)} * (reg.stride == 0 ? 1 : warps), 64);
  }
  common_rows.resize(common_bytes);
  fill_thread_values(*this);
  turns.reserve(program.blocks.size());
  for (const BasicBlock& block : program.blocks)
    turns.push_back(turns_for(block.price.slots, config.rates));
  unmasked.resize(std::size_t{row_bytes(Width::wide)} * warps);
}

Grid::Grid(const Kernel& kernel, LaunchConfig config, Memory& memory) {
  if (config.block.count() == 0 || config.block.count() > kMostWarps * kWarpSize) {
    throw std::invalid_argument("a block must have from 1 to 1024 threads");
  }
  config.parameters.resize(kernel.parameter_bytes);
  state_ = std::make_unique<GridState>(kernel.module->program(kernel), std::move(config), memory);
}

Grid::~Grid() = default;

std::unique_ptr<Block> Grid::make_block(std::uint64_t index) {
  if (state_->row_offsets.empty()) state_->prepare();
  return std::make_unique<GridBlock>(*state_, index);
}

void Grid::flush() { state_->global.flush(); }

}  // namespace overlap::ptx
