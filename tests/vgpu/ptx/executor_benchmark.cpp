// Times each kernel, with its bytes tracked, and then a plain loop that does the same. The counter
// `slowdown` is their ratio.

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdio>
#include <ctime>
#include <functional>
#include <map>
#include <random>

#include "trace/whole_file.hpp"
#include "vgpu/ptx/rig.hpp"
#include "vgpu/tracking/collected.hpp"
#include "vgpu/tracking/tracker.hpp"

namespace overlap::ptx {
namespace {

constexpr std::uint32_t kThreads = 256;

/// Passes each kernel's bytes to the race tracker.
class TrackedRig : public Rig {
 public:
  TrackedRig()
      : Rig(read_image_file(read_file(WORKLOADS_IMAGE))), tracker_(ordering_, reports_, true) {
    ordering_.add_stream({});
  }

  template <class... Arguments>
  void run_tracked(std::string_view name, Dim3 blocks, Dim3 threads, Arguments... arguments) {
    node_ = ordering_.enqueue(0, 0);
    tracker_.issue({node_, node_, OperationKind::kernel, 0, "kernel"});
    if (run(name, blocks, threads, arguments...) != Status::finished) {
      throw std::runtime_error(block->fault().message);
    }
    benchmark::DoNotOptimize(tracker_.take_conflicts(node_));
  }

  void touch(std::span<const Access> accesses) override {
    vgpu::Footprint footprint;
    for (const Access& access : accesses) {
      footprint.add(access.kind == AccessKind::read ? vgpu::Touch::read : vgpu::Touch::write,
                    access.source->line, access.address, access.bytes,
                    static_cast<std::int64_t>(access.stride), access.count);
    }
    tracker_.record(node_, footprint, 0);
  }

  template <class T>
  T* random_values(std::size_t count, std::uint32_t limit) {
    T* values = allocate<T>(count);
    for (std::size_t at = 0; at < count; ++at) values[at] = static_cast<T>(random_() % limit);
    return values;
  }

 private:
  Ordering ordering_;
  vgpu::Collected reports_;
  vgpu::Tracker tracker_;
  Node node_ = 0;
  std::mt19937 random_{1};
};

double cpu_seconds(const std::function<void()>& action) {
  const std::clock_t start = std::clock();
  action();
  benchmark::ClobberMemory();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// The latest of each kind of kernel.
std::map<std::string, double> slowdowns;

void compare(const char* kind, benchmark::State& state, const std::function<void()>& kernel,
             const std::function<void()>& loop) {
  double kernel_seconds = 0;
  double loop_seconds = 0;
  for ([[maybe_unused]] auto _ : state) {
    const double seconds = cpu_seconds(kernel);
    state.SetIterationTime(seconds);
    kernel_seconds += seconds;
    loop_seconds += cpu_seconds(loop);
  }
  state.counters["loop_ms"] = 1e3 * loop_seconds / static_cast<double>(state.iterations());
  state.counters["slowdown"] = slowdowns[kind] = kernel_seconds / loop_seconds;
}

void saxpy(benchmark::State& state) {
  TrackedRig rig;
  const auto n = static_cast<std::uint32_t>(state.range(0));
  float* x = rig.random_values<float>(n, 100);
  float* y = rig.random_values<float>(n, 100);
  compare(
      __func__, state, [&] { rig.run_tracked("saxpy", {n / kThreads}, {kThreads}, y, x, n); },
      [=] {
        for (std::uint32_t i = 0; i < n; ++i) y[i] = 1.5F * x[i] + y[i];
      });
}

void stencil(benchmark::State& state) {
  TrackedRig rig;
  const auto side = static_cast<std::uint32_t>(state.range(0));
  float* in = rig.random_values<float>(side * side, 100);
  auto* out = rig.allocate<float>(side * side);
  compare(
      __func__, state,
      [&] {
        rig.run_tracked("stencil", {side / 16, side / 16}, {16, 16}, out, in, side);
      },
      [=] {
        for (std::size_t y = 1; y < side - 1; ++y) {
          for (std::size_t i = y * side + 1; i < (y + 1) * side - 1; ++i) {
            out[i] = 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
          }
        }
      });
}

void reduction(benchmark::State& state) {
  TrackedRig rig;
  const auto n = static_cast<std::uint32_t>(state.range(0));
  float* in = rig.random_values<float>(n, 100);
  auto* total = rig.allocate<float>(1);
  compare(
      __func__, state,
      [&] { rig.run_tracked("reduction", {n / kThreads}, {kThreads}, total, in, n); },
      [=] {
        float sum = 0;
        for (std::uint32_t i = 0; i < n; ++i) sum += in[i];
        *total = sum;
      });
}

void tiled_product(benchmark::State& state) {
  TrackedRig rig;
  const auto side = static_cast<std::uint32_t>(state.range(0));
  float* a = rig.random_values<float>(side * side, 100);
  float* b = rig.random_values<float>(side * side, 100);
  auto* out = rig.allocate<float>(side * side);
  compare(
      __func__, state,
      [&] {
        rig.run_tracked("tiled_product", {side / 16, side / 16}, {16, 16}, out, a, b, side);
      },
      [=] {
        for (std::size_t at = 0; at < side * side; ++at) {
          const float* row = a + at / side * side;
          const float* column = b + at % side;
          float sum = 0;
          for (std::size_t k = 0; k < side; ++k) sum += row[k] * column[k * side];
          out[at] = sum;
        }
      });
}

void fma_chain(benchmark::State& state) {
  TrackedRig rig;
  constexpr int kSteps = 100;
  const auto n = static_cast<std::uint32_t>(state.range(0));
  float* values = rig.random_values<float>(n, 100);
  compare(
      __func__, state,
      [&] { rig.run_tracked("fma_chain", {n / kThreads}, {kThreads}, values, kSteps); },
      [=] {
        for (std::uint32_t i = 0; i < n; ++i) {
          for (int step = 0; step < kSteps; ++step) values[i] = values[i] * 0.999F + 0.5F;
        }
      });
}

void gather(benchmark::State& state) {
  TrackedRig rig;
  const auto n = static_cast<std::uint32_t>(state.range(0));
  float* in = rig.random_values<float>(n, 100);
  auto* indices = rig.random_values<unsigned>(n, n);
  auto* out = rig.allocate<float>(n);
  compare(
      __func__, state,
      [&] { rig.run_tracked("gather", {n / kThreads}, {kThreads}, out, in, indices); },
      [=] {
        for (std::uint32_t i = 0; i < n; ++i) out[i] = in[indices[i]];
      });
}

void histogram(benchmark::State& state) {
  TrackedRig rig;
  const auto n = static_cast<std::uint32_t>(state.range(0));
  auto* in = rig.random_values<unsigned>(n, n);
  auto* bins = rig.allocate<unsigned>(256);
  compare(
      __func__, state, [&] { rig.run_tracked("histogram", {528}, {kThreads}, bins, in, n); },
      [=] {
        for (std::uint32_t i = 0; i < n; ++i) ++bins[in[i] % 256];
      });
}

void integer_hash(benchmark::State& state) {
  TrackedRig rig;
  constexpr int kRounds = 16;
  const auto n = static_cast<std::uint32_t>(state.range(0));
  auto* values = rig.random_values<unsigned>(n, n);
  compare(
      __func__, state,
      [&] { rig.run_tracked("integer_hash", {n / kThreads}, {kThreads}, values, kRounds); },
      [=] {
        for (std::uint32_t i = 0; i < n; ++i) {
          for (int round = 0; round < kRounds; ++round) {
            values[i] = (values[i] ^ values[i] >> 15) * 0x2C1B3C6D + round;
          }
        }
      });
}

void ten_thousand_full_blocks_wait_50_us(benchmark::State& state) {
  TrackedRig rig;
  for ([[maybe_unused]] auto _ : state)
    rig.run_tracked("wait", {10'000}, {1024}, std::uint64_t{50'000});
}

void timed_by_hand(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->MinTime(0.2)->Unit(benchmark::kMillisecond);
}

// The second size of a pair is ten times the first.
BENCHMARK(saxpy)->Arg(1 << 21)->Arg(10 << 21)->Apply(timed_by_hand);
BENCHMARK(stencil)->Arg(2000)->Apply(timed_by_hand);
BENCHMARK(reduction)->Arg(1 << 22)->Apply(timed_by_hand);
BENCHMARK(tiled_product)->Arg(400)->Apply(timed_by_hand);
BENCHMARK(fma_chain)->Arg(1 << 18)->Apply(timed_by_hand);
BENCHMARK(gather)->Arg(1 << 22)->Apply(timed_by_hand);
BENCHMARK(histogram)->Arg(1 << 22)->Apply(timed_by_hand);
BENCHMARK(integer_hash)->Arg(1 << 20)->Apply(timed_by_hand);
BENCHMARK(ten_thousand_full_blocks_wait_50_us)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace overlap::ptx

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  const auto& slowdowns = overlap::ptx::slowdowns;
  double logarithms = 0;
  for (const auto& [kind, slowdown] : slowdowns) logarithms += std::log(slowdown);
  if (slowdowns.empty()) return 0;
  std::printf("Geometric mean of %zu kinds of kernel: %.1f times a plain loop\n", slowdowns.size(),
              std::exp(logarithms / static_cast<double>(slowdowns.size())));
}
