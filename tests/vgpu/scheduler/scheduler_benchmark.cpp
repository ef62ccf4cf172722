#include <benchmark/benchmark.h>

#include "rig.hpp"

namespace overlap::vgpu {
namespace {

constexpr ptx::Work kSmallBlock{
    .instructions = 100, .chain_cycles = 100, .chain_loads = 1, .device_bytes = 1536};

void one_grid_of_many_blocks(benchmark::State& state) {
  while (state.KeepRunningBatch(state.range(0))) {
    Rig rig;
    rig.issue(0, working(kSmallBlock, state.range(0)));
    benchmark::DoNotOptimize(rig.finish_ms());
  }
}

void many_kernels_in_many_streams(benchmark::State& state) {
  constexpr TaskId kStreams = 16;
  while (state.KeepRunningBatch(state.range(0))) {
    Rig rig;
    for (TaskId id = 0; id < state.range(0); ++id) {
      auto task = working(kSmallBlock);
      task.stream = id % kStreams;
      task.issued = id * rig.profile.host.launch;
      if (id >= kStreams) task.after = {id - kStreams};
      rig.scheduler.advance_to(task.issued);
      rig.scheduler.submit(std::move(task));
    }
    benchmark::DoNotOptimize(rig.finish_ms());
  }
}

// Times are for one block or one kernel, so they stay level if the cost is linear.
BENCHMARK(one_grid_of_many_blocks)->Arg(100'000)->Arg(1'000'000);
BENCHMARK(many_kernels_in_many_streams)->Arg(100'000)->Arg(1'000'000);

}  // namespace
}  // namespace overlap::vgpu

BENCHMARK_MAIN();
