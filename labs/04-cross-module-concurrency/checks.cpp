#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "analysis/locations.hpp"
#include "judge/jobs.hpp"
#include "judge/judge.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"
#include "judge/waits.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

void expect_powers() {
  expect_values<std::uint32_t>("squares", kThreads,
                               [](std::size_t i) { return expected_power(seed(), 0, i); });
  expect_values<std::uint32_t>("cubes", kThreads,
                               [](std::size_t i) { return expected_power(seed(), 1, i); });
}

void expect_powers_from_both_modules() {
  expect_powers();
  for (const Sample& sample : samples("learner")) {
    if (sample.kernels("plugin").size() < 2) fail("both modules' kernels must be launched");
  }
}

// Whether the call loaded a module (1), unloaded one (-1) or did neither.
int modules_added_by(const overlap::Call& call, const overlap::Trace& trace) {
  const std::string& name = trace.names.at(call.name);
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (has("ModuleLoad") || has("LibraryLoad")) return 1;
  return has("ModuleUnload") || has("LibraryUnload") ? -1 : 0;
}

// From the first warm-up on, so that a module kept from there counts.
void expect_modules_within_room() {
  const overlap::Trace& trace = *samples("learner").front().trace;
  int loaded = 0;
  int most = 0;
  for (const overlap::Call& call : trace.calls) {
    if (call.start < trace.phases.front().start) continue;
    loaded += modules_added_by(call, trace);
    most = std::max(most, loaded);
  }
  if (loaded > 0) fail("a leak: modules were still loaded after `serve` had returned");
  if (most > kRoom) {
    fail(fmt::format("{} modules were loaded at one time, and there is room for {}", most, kRoom));
  }
}

// Empty if the trace does not know both places.
std::string places_text(const overlap::Trace& trace, const overlap::Call& unload,
                        const overlap::Operation& launch) {
  const overlap::Location here = overlap::location_of(trace, unload);
  const std::string unloaded = overlap::place_text(here, here);
  const std::string launched =
      overlap::place_text(overlap::location_of(trace, trace.calls[launch.call]), here);
  if (unloaded.empty() || launched.empty()) return "";
  return fmt::format(" (the unload: {}; the last launch not waited for: {})", unloaded, launched);
}

// One module may go while the kernels of others run.
void expect_modules_outlive_kernels(const Sample& sample) {
  const overlap::Trace& trace = *sample.trace;
  for (const overlap::Call* call : sample.calls) {
    if (call->unloaded_module == overlap::kNone) continue;
    Operations left = not_waited_for(sample, call->start);
    std::erase_if(left, [&](const overlap::Operation* work) {
      return work->kind != overlap::OperationKind::kernel ||
             trace.kernels[work->launch.kernel].module != call->unloaded_module;
    });
    if (left.empty()) continue;
    fail(fmt::format(
        "a module was unloaded before the host had waited for its kernels{}. An unload is no "
        "promise of a wait, so they may still be running",
        places_text(trace, *call, *left.back())));
  }
}

// The harness's own wait, with which it ends a sample, covers only the primary context.
void expect_other_contexts_waited_for() {
  for (const Sample& sample : samples("learner")) {
    if (not_waited_for(sample, sample.phase->end).empty()) continue;
    fail(
        "you returned without waiting for work in a context that is not the primary one. The "
        "caller waits only for that one, so it read the outputs too soon");
  }
}

void expect_job_in_order() {
  expect_other_contexts_waited_for();
  expect_no_ordering_errors();
  for (const char* phase : {"set-up", "learner"}) {
    expect_modules_outlive_kernels(samples(phase).front());
  }
}

void expect_done_on_return(const Sample& sample) {
  if (not_waited_for_on_return(sample).empty()) return;
  fail("`serve` returned with work that it had not waited for, so a request may not be done");
}

void expect_replies(const char* name, const Wants& wants) {
  expect_values<std::uint32_t>(name, kBatchWords,
                               [&](std::size_t i) { return expected_reply(seed(), wants, i); });
}

void expect_batch_in_order(const char* phase) {
  for (const Sample& sample : samples(phase)) {
    expect_modules_outlive_kernels(sample);
    expect_done_on_return(sample);
  }
}

// On the timeline this is only a gap before the first kernel.
void explain_new_context() {
  for (const Sample& sample : samples("learner")) {
    for (const overlap::Call* call : sample.calls) {
      const std::string& name = sample.trace->names.at(call->name);
      if (!name.starts_with("cuCtxCreate")) continue;
      fail(fmt::format(
          "`{}` took {:.0f} ms of that: all of `serve` is timed, and the primary context is there "
          "already",
          name, static_cast<double>(call->end - call->start) / 1e6));
    }
  }
}

}  // namespace

// No part is judged by its kernels' timestamps: kernels that take turns in two contexts seem to
// overlap. The total time cannot be fooled.

TEST(files, values) {
  expect_powers();
  expect_launched({"square", "cube"});
}
TEST(files, ordering) { expect_no_ordering_errors(); }
TEST(files, speed) {
  expect_gain();
  if (!HasFailure() || number("tried eager loading") == 0) return;
  fail(
      "setting CUDA_MODULE_LOADING does not count: CUDA reads it only as it starts, and labs start "
      "it with its defaults, as a library's users would");
}

TEST(modules, values) { expect_powers_from_both_modules(); }
TEST(modules, ordering) { expect_job_in_order(); }
TEST(modules, speed) { expect_gain(); }

TEST(plugins, values) { expect_powers_from_both_modules(); }
TEST(plugins, ordering) { expect_job_in_order(); }
TEST(plugins, speed) { expect_gain(); }

TEST(server, values) {
  expect_replies("replies", timed_wants(seed()));
  expect_given_work("plugin", std::size_t{kRequests} * kSteps, kWorkMs);
  expect_modules_within_room();
  expect_all_released("learner");
  for (const auto& [name, wants] : kIrregularBatches) {
    if (HasFailure()) return;
    expect_replies(name, wants);
    expect_all_released(name);
  }
}
TEST(server, ordering) {
  expect_no_ordering_errors();
  expect_batch_in_order("learner");
  for (const auto& [name, wants] : kIrregularBatches) expect_batch_in_order(name);
}
TEST(server, speed) {
  expect_gain();
  if (HasFailure()) explain_new_context();
}
