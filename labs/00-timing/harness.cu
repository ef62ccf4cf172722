#include <cassert>
#include <labkit/harness.cuh>

#include "lab.cuh"
#include "reference.hpp"

namespace {

constexpr double kFirstUseMs = 20;
constexpr int kSlowEvery = 5;
constexpr int kSlowdown = 6;

__global__ void compute(unsigned input, unsigned* result, labkit::Nanoseconds duration) {
  const labkit::Nanoseconds start = labkit::now();
  *result = labkit::mix(input);
  labkit::wait_until(start + duration);
}

__global__ void fail_late(bool all_is_well) {
  labkit::wait_until(labkit::now() + labkit::kMillisecond);
  assert(all_is_well);
}

// The things that mislead a stopwatch, made to happen on cue.
struct Script {
  bool costly_first_use = false;
  int slow_call = -1;  // This call is slow, and so is every fifth one after it.
};

// What `work` does next. The exercise gets a plain function, which cannot carry it.
struct {
  Script script;
  int calls = 0;
  double kernel_ms = 1;
  unsigned input = 0;
  unsigned* result = nullptr;
} stage;

void work() {
  const int call = stage.calls++;
  if (stage.script.costly_first_use && call == 0) {
    labkit::spin_until(labkit::host_ms() + kFirstUseMs);
  }
  const int slowdown = call % kSlowEvery == stage.script.slow_call ? kSlowdown : 1;
  compute<<<1, 1>>>(stage.input, stage.result, slowdown * stage.kernel_ms * labkit::kMillisecond);
}

void measure(labkit::Harness& harness, const std::vector<labkit::Phase>& phases) {
  labkit::Buffer<unsigned> result(1);
  stage = {.result = result};
  harness.inputs([](unsigned seed) { stage.input = seed; });
  harness.output("result", result.get(), 1,
                 [&](size_t) { return expected_result(harness.seed()); });
  harness.measure(phases);
}

// Short and long by turns, and so far apart that no guess is close to both.
double kernel_ms_of(unsigned seed, size_t reading) {
  return (reading % 2 == 0 ? 1.0 : 1.7) + 0.3 * labkit::random_float(seed, reading);
}

// Every round reads the stopwatch once for each script. The timeline shows the first.
void test_stopwatch(labkit::Harness& harness, const std::vector<Script>& scripts) {
  std::vector<Reading> readings;
  const auto read = [&](const Script& script) {
    labkit::wait_for_device();
    stage.script = script;
    stage.calls = 0;
    stage.kernel_ms = kernel_ms_of(harness.seed(), readings.size());
    const double read_ms = time_ms(work);
    readings.push_back({stage.kernel_ms, read_ms});
  };
  measure(harness,
          {{"learner", [&] { read(scripts.front()); }},
           {"the rest", [&] { std::for_each(scripts.begin() + 1, scripts.end(), read); }}});
  readings.erase(readings.begin(), readings.begin() + scripts.size());  // The warm-up.
  harness.number("scripts", scripts.size());
  harness.write("readings", readings.data(), readings.size());
  for (size_t i = 0; i < scripts.size(); ++i) {
    std::printf("  a kernel of %.3f ms read as %.3f ms\n", readings[i].true_ms,
                readings[i].read_ms);
  }
}

void too_early(labkit::Harness& harness) { test_stopwatch(harness, {Script{}, Script{}}); }

void first_use(labkit::Harness& harness) {
  const Script costly{.costly_first_use = true};
  test_stopwatch(harness, {costly, costly});
}

// Whichever single call a stopwatch trusts, one of these scripts makes it the slow one.
void noise(labkit::Harness& harness) {
  std::vector<Script> scripts;
  for (int call = 0; call < kSlowEvery; ++call) scripts.push_back({.slow_call = call});
  test_stopwatch(harness, scripts);
}

void errors(labkit::Harness& harness) {
  const auto report = [&](const char* name, cudaError_t status, bool should_succeed) {
    harness.number(name, status);
    harness.verdict(name, (status == cudaSuccess) == should_succeed, cudaGetErrorName(status));
    cudaGetLastError();
  };
  cudaError_t sound = cudaErrorUnknown;
  measure(harness, {{"learner", [&] { sound = run_checked(work); }}});
  report("sound", sound, true);
  report("refused", run_checked([] { fail_late<<<1, 2048>>>(true); }), false);
  // A failed kernel ruins the context, so this comes last of all.
  report("failing", run_checked([] { fail_late<<<1, 1>>>(false); }), false);
}

}  // namespace

int main(int argc, char** argv) {
  return labkit::run_parts(
      argc, argv,
      {{"too-early", too_early}, {"first-use", first_use}, {"noise", noise}, {"errors", errors}});
}
