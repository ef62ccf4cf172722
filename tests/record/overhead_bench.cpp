// What recording costs a program on a real GPU, by the program's own clock.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "course/compiler.hpp"
#include "course/files.hpp"
#include "course/runner.hpp"
#include "support/programs.hpp"

namespace overlap {
namespace {

const std::string& scenarios_program() {
  static const ScratchFolder folder;
  static const std::string program = [] {
    build_program({repository_file("tests/record/scenarios.cu")}, {}, choose_target("gpu"),
                  folder / "scenarios");
    return folder / "scenarios";
  }();
  return program;
}

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Launches go to two streams by turns, with a wait after each batch. `overlap` is how many kernels
/// ran at once on average, which recording must leave as it was.
void recording_overhead(benchmark::State& state) {
  if (!has_gpu()) return state.SkipWithError("needs a real GPU");
  const auto [launches, batch, kernel_us] =
      std::tuple(state.range(0), state.range(1), state.range(2));
  const Command command{.arguments = {scenarios_program(), "launches", std::to_string(launches),
                                      std::to_string(batch), std::to_string(kernel_us * 1000)}};
  std::vector<double> plain_ms;
  std::vector<double> recorded_ms;
  for ([[maybe_unused]] auto iteration : state) {
    plain_ms.push_back(std::stod(output_of(command)));
    const Trace trace = run_traced(command, choose_target("gpu"));
    recorded_ms.push_back(std::stod(trace.outcome.standard_output));
    state.SetIterationTime(recorded_ms.back() / 1e3);
  }
  const double plain_us = median_of(plain_ms) * 1e3 / launches;
  const double recorded_us = median_of(recorded_ms) * 1e3 / launches;
  state.counters["plain_us"] = plain_us;
  state.counters["recorded_us"] = recorded_us;
  state.counters["added_percent"] = (recorded_us / plain_us - 1) * 100;
  state.counters["overlap_plain"] = kernel_us / plain_us;
  state.counters["overlap_recorded"] = kernel_us / recorded_us;
}

BENCHMARK(recording_overhead)
    ->ArgNames({"launches", "batch", "kernel_us"})
    ->Args({1000, 1, 100})
    ->Args({2000, 500, 100})
    ->Args({20000, 500, 0})
    ->Iterations(3)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace overlap

BENCHMARK_MAIN();
