#include <benchmark/benchmark.h>
#include <malloc.h>

#include <random>

#include "ordering/ordering.hpp"

namespace overlap {
namespace {

constexpr Index kStreams = 300;
constexpr int kNodes = 1'000'000;

/// `between(ordering, stream, other stream)` runs after every fourth operation.
template <class Between>
void million_nodes(benchmark::State& state, Between between) {
  for ([[maybe_unused]] auto _ : state) {
    const std::size_t heap_before = mallinfo2().uordblks;
    Ordering ordering;
    ordering.add_stream({.kind = StreamKind::legacy});
    for (Index i = 0; i < kStreams; ++i) ordering.add_stream({});
    std::mt19937 random(1);
    for (int i = 0; ordering.size() < kNodes; ++i) {
      const Index stream = 1 + random() % kStreams;
      ordering.enqueue(0, stream);
      if (i % 4 == 0) between(ordering, stream, 1 + random() % kStreams);
    }
    state.counters["heap_MB"] = static_cast<double>(mallinfo2().uordblks - heap_before) / 1e6;
  }
}

void ordering_with_legacy_barriers(benchmark::State& state) {
  million_nodes(state, [](Ordering& ordering, Index, Index) { ordering.enqueue(0, 0); });
}

void ordering_with_stream_syncs(benchmark::State& state) {
  million_nodes(state, [](Ordering& ordering, Index, Index other) {
    ordering.observe(0, ordering.awaited_by_stream_sync(other));
  });
}

void ordering_with_random_event_waits(benchmark::State& state) {
  million_nodes(state, [](Ordering& ordering, Index stream, Index other) {
    ordering.record_event(0, stream, 0);
    ordering.wait_event(0, other, 0);
  });
}

BENCHMARK(ordering_with_legacy_barriers)->Unit(benchmark::kMillisecond);
BENCHMARK(ordering_with_stream_syncs)->Unit(benchmark::kMillisecond);
BENCHMARK(ordering_with_random_event_waits)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace overlap

BENCHMARK_MAIN();
