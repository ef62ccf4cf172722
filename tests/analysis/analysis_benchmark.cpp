// The target: a million operations in under 5 s and 1 GB, the trace itself included.

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include "analysis/script.hpp"

namespace overlap {
namespace {

constexpr Index kOperations = 1'000'000;
constexpr Index kStreams = 8;

/// Upload, kernel and download for each chunk, and a needless wait after each.
Trace serialised_pipeline(bool is_virtual) {
  constexpr std::uint64_t kBytes = 1 << 20, kDevice = std::uint64_t{1} << 44;
  constexpr Nanoseconds kStage = 50 * kUs;
  Script script(is_virtual);
  for (Index stream = 0; stream < kStreams; ++stream) script.stream();
  script.trace.operations.reserve(kOperations + 2);
  for (Index first = 0; first < kOperations; first += 3) {
    const Index stream = 1 + first % kStreams;
    const Nanoseconds at = first * kStage;
    const ByteRange host{first * kBytes, kBytes}, device{kDevice + first * kBytes, kBytes};
    script.copy(10, stream, {at, at + kStage}, {kBytes, MemoryKind::pinned}).ranges = {host,
                                                                                       device};
    Operation& kernel = script.launch(11, stream, {at + kStage, at + 2 * kStage});
    kernel.ranges = {{device.address, 0}};
    if (is_virtual) kernel.conflicts = {first};
    Operation& download = script.copy(12, stream, {at + 2 * kStage, at + 3 * kStage},
                                      {kBytes, MemoryKind::device, MemoryKind::pinned});
    download.ranges = {device, host};
    if (is_virtual) download.conflicts = {first, first + 1};
    script.sync_stream(13, stream, at + 3 * kStage);
  }
  return std::move(script.trace);
}

/// Kernels from 40 lines in 32 streams, all running at once, with a free after each round.
Trace many_lines_and_streams(bool is_virtual) {
  constexpr Index kWidth = 32, kLines = 40;
  Script script(is_virtual);
  for (Index stream = 0; stream < kWidth; ++stream) script.stream();
  script.trace.operations.reserve(kOperations);
  for (Index round = 0; round < kOperations / kWidth; ++round) {
    const int line = static_cast<int>(round % kLines);
    for (Index stream = 1; stream <= kWidth; ++stream) {
      const Span ran{round * kMs, round * kMs + kMs / 2 + (stream + round) % kWidth * 15 * kUs};
      script.launch(line, stream, ran).launch.blocks = stream;
    }
    script.call(100 + line, CallKind::free, "cudaFree", Script::kLegacy, (round + 1) * kMs);
  }
  return std::move(script.trace);
}

void analyse_a_million(benchmark::State& state, Trace (*make)(bool), bool is_virtual) {
  const Trace trace = make(is_virtual);
  for ([[maybe_unused]] auto round : state) {
    state.counters["findings"] = static_cast<double>(analyse(trace).findings.size());
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) / 1000;
}

BENCHMARK_CAPTURE(analyse_a_million, streams, many_lines_and_streams, false)
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(analyse_a_million, virtual_pipeline, serialised_pipeline, true)
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(analyse_a_million, real_pipeline, serialised_pipeline, false)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace overlap

BENCHMARK_MAIN();
