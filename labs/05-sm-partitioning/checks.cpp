#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "analysis/locations.hpp"
#include "judge/judge.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"
#include "labkit/statistics.hpp"
#include "reference.hpp"
#include "sm_map.hpp"

using namespace overlap::judge;

namespace {

// The bulk work may take this many waves more than it must, so that a second group of SMs can be
// set aside where that is cheap.
constexpr double kSpareWaves = 1.4;
constexpr double kLeastShareTogether = 0.5;

void expect_scrambled(Role role, int items) {
  expect_values<std::uint32_t>(kRoleNames[role], items, [role, seed = seed()](std::size_t i) {
    return scramble(role, labkit::random_bits(seed, i));
  });
}

MapRow row_of(Role role) {
  const std::string name = kRoleNames[role];
  return {name, output<int>(name + "-map")};
}

int sms_used(const MapRow& row) {
  return static_cast<int>(std::ranges::count_if(row.blocks, [](int blocks) { return blocks > 0; }));
}

int sms_shared(const MapRow& first, const MapRow& second) {
  int shared = 0;
  for (std::size_t sm = 0; sm < first.blocks.size(); ++sm) {
    if (holds(first, sm) && holds(second, sm)) ++shared;
  }
  return shared;
}

// A green context's size is rounded, so a kernel may miss its share by less than the smallest one.
void expect_sms_used(const MapRow& row, int planned) {
  const int sms_left = static_cast<int>(number("sms_left"));
  const int rounding = sms_left > 0 ? device().sm_count - sms_left - 1 : 0;
  if (std::abs(sms_used(row) - planned) <= rounding) return;
  fail(fmt::format("`{}` ran on {} SMs, and the plan gives it {} (give or take {})", row.kernel,
                   sms_used(row), planned, rounding));
}

double share_of_all_three(const Sample& sample) {
  const Operations major = sample.kernels("major_kernel");
  return std::min(overlap_share(major, sample.kernels("minor_kernel")),
                  overlap_share(major, sample.kernels("filler_kernel")));
}

void expect_tasks_done() {
  const int most = major_sms(device().sm_count);
  expect_scrambled(kMajor, most * kMajorItemsPerSm);
  expect_scrambled(kMinor, (device().sm_count - most) * kMinorItemsPerSm);
  expect_scrambled(kFiller, most * kFillerItemsPerSm);
  expect_launched({"major_kernel", "minor_kernel", "filler_kernel"});
}

void show_map_and_plan() {
  const int most = major_sms(device().sm_count);
  illustrate(draw_sm_map({row_of(kMajor), row_of(kMinor), row_of(kFiller)}));
  illustrate(fmt::format("the plan: `major` and `filler` on {} SMs, `minor` on the other {}\n",
                         most, device().sm_count - most));
}

void expect_placed_as_planned() {
  const MapRow major = row_of(kMajor);
  const MapRow minor = row_of(kMinor);
  const MapRow filler = row_of(kFiller);
  const int sms = device().sm_count;
  const int most = major_sms(sms);

  int mixed = 0;
  for (std::size_t sm = 0; sm < minor.blocks.size(); ++sm) {
    if (holds(minor, sm) && (holds(major, sm) || holds(filler, sm))) ++mixed;
  }
  const int most_mixed = static_cast<int>((1 - threshold()) * sms);
  if (mixed > most_mixed) {
    fail(fmt::format("{} SMs ran both `minor` and another kernel (at most {} allowed)", mixed,
                     most_mixed));
  }
  expect_sms_used(major, most);
  expect_sms_used(minor, sms - most);
  expect_sms_used(filler, most);
  if (median("learner", share_of_all_three) < kLeastShareTogether) {
    fail("the blocks were on the planned SMs, but not at the same time");
  }
  expect(true, fmt::format("`major` had {} SMs and `minor` {}, with {} in common", sms_used(major),
                           sms_used(minor), sms_shared(major, minor)));
}

// The bound is one kernel alone, and a second wave would take as long again.
void expect_one_wave() {
  if (median("learner") < 1.5 * median("bound")) return;
  fail(
      fmt::format("the three took {:.2f} ms, where one takes {:.2f}: some blocks ran after others, "
                  "on {} SMs of {} threads each",
                  median("learner"), median("bound"), device().sm_count, device().threads_per_sm));
}

// From the call that launches the urgent kernel to its end.
double latency_ms(const Sample& sample) {
  const Operations urgent = sample.kernels("urgent_kernel");
  if (urgent.empty()) fail("the urgent kernel did not run");
  return static_cast<double>(urgent[0]->end - sample.trace->calls[urgent[0]->call].start) / 1e6;
}

double bulk_ms(const Sample& sample) { return span_ms(sample.kernels("bulk_kernel")); }

// The smallest green context takes 6% of an H100's SMs, and 40% of an RTX 5050's. On those that are
// left, the bulk work needs more waves.
double most_bulk_slowdown() {
  const double waves = std::ceil(kWaves * device().sm_count / number("sms_left"));
  return (waves + kSpareWaves) / kWaves;
}

// Smaller blocks would take less room, which is no answer to a lab about room.
void expect_full_blocks(const char* kernel) {
  for (const Sample& sample : samples("learner")) {
    for (const auto* launch : launches_of(sample, kernel)) {
      if (launch->launch.threads_per_block == kBulkThreads) continue;
      fail(fmt::format("`{}` got blocks of {} threads, and needs {}", kernel,
                       launch->launch.threads_per_block, kBulkThreads));
    }
  }
}

// Bulk work that is handed out between requests needs no room kept, but only because it knows when
// they come.
void expect_bulk_queued_at_start() {
  std::set<const overlap::Operation*> queued;
  for (const Sample& start : samples("start_bulk")) {
    queued.insert(start.operations.begin(), start.operations.end());
  }
  for (const Sample& sample : samples("learner")) {
    for (const auto* launch : launches_of(sample, "render")) {
      if (queued.contains(launch)) continue;
      fail(
          "`render` was launched after `start_bulk` had returned. It must queue every tile, since "
          "a service cannot know when a request will come, or whether one will");
    }
  }
}

// The same goes for tiles that are queued at the start, but held until a request has come.
void expect_bulk_done_without_requests() {
  std::vector<double> spare_ms;
  for (const Sample& sample : samples("quiet")) {
    const Operations tiles = launches_of(sample, "render");
    const Operations requests = launches_of(sample, "look_up");
    if (tiles.empty() || requests.empty()) fail("one of the runs left out `render` or `look_up`");
    const auto rendered_at = std::ranges::max(tiles, {}, &overlap::Operation::end)->end;
    const auto asked_at = sample.trace->calls[requests.front()->call].start;
    spare_ms.push_back((static_cast<double>(asked_at) - static_cast<double>(rendered_at)) / 1e6);
  }
  if (reaches(spare_ms, 0)) return;
  fail(fmt::format(
      "in a run with no request for {} times as long as the bulk work needs, tiles were still left "
      "when one came. The bulk work must go on whether or not requests come",
      kQuietSpans));
}

void expect_service_values() {
  const int tiles = kBulkWaves * device().sm_count * (device().threads_per_sm / kBulkThreads);
  if (const double too_far = number("tile_too_far"); too_far > 0)
    fail(fmt::format("`render` was asked for tile {}, and the last one is {}", too_far, tiles - 1));
  expect_values<std::uint32_t>("tiles", tiles, [seed = seed()](std::size_t tile) {
    return rendered(seed, static_cast<int>(tile));
  });
  const auto words = static_cast<std::size_t>(kRequests * number("request_blocks"));
  expect_values<std::uint32_t>("replies", words, [seed = seed()](std::size_t i) {
    return looked_up(seed, labkit::random_bits(seed, i));
  });
}

void expect_service_right() {
  expect_launched({"render", "look_up"});
  expect_full_blocks("render");
  expect_full_blocks("look_up");
  expect_bulk_queued_at_start();
  expect_all_released("open to close");
  expect_service_values();
}

// The error is easy to miss in clean-up code, and leaves the stream leaked.
void expect_service_in_order() {
  expect_no_ordering_errors();
  const overlap::Trace& trace = *samples("learner").front().trace;
  for (const overlap::FailedCall& failed : trace.failed_calls) {
    if (failed.error != "cudaErrorContextIsDestroyed" &&
        failed.error != "CUDA_ERROR_CONTEXT_IS_DESTROYED") {
      continue;
    }
    fail(fmt::format("`{}` failed, because it came after its green context had been destroyed",
                     trace.names.at(trace.calls.at(failed.call).name)));
  }
}

// Such as ". The bulk work had 100 of the 132 SMs". Empty if it had them all.
std::string bulk_sms_text() {
  const Sample sample = samples("learner").front();
  const Operations tiles = launches_of(sample, "render");
  if (tiles.empty()) return "";
  const overlap::Index context = sample.trace->streams.at(tiles.front()->stream).context;
  const int sms = context == overlap::kNone ? 0 : sample.trace->contexts.at(context).sm_count;
  if (sms == 0 || sms >= device().sm_count) return "";
  return fmt::format(". The bulk work had {} of the {} SMs", sms, device().sm_count);
}

// Where the host was held longest. Findings weigh the whole run's time, and so can miss a wait that
// only makes a reply late.
std::string longest_call_text() {
  Sample sample = samples("learner").front();
  const auto harness_wait =
      std::find_if(sample.calls.rbegin(), sample.calls.rend(),
                   [](auto* call) { return call->kind == overlap::CallKind::sync_device; });
  if (harness_wait != sample.calls.rend()) sample.calls.erase(std::prev(harness_wait.base()));
  if (sample.calls.empty()) return "";
  const auto length = [](const overlap::Call* call) { return call->end - call->start; };
  const overlap::Call* longest = std::ranges::max(sample.calls, {}, length);
  return fmt::format(". The longest call, of {:.2f} ms, was `{}` ({})",
                     static_cast<double>(length(longest)) / 1e6,
                     sample.trace->names.at(longest->name),
                     overlap::place_text(overlap::location_of(*sample.trace, *longest), {}));
}

void expect_deadline_met() {
  const std::vector<double> slowest_ms = output<double>("slowest_ms");
  const double deadline_ms = number("deadline_ms");
  std::vector<double> spare_ms;
  spare_ms.reserve(slowest_ms.size());
  for (const double taken_ms : slowest_ms) spare_ms.push_back(deadline_ms - taken_ms);
  const bool is_in_time = reaches(spare_ms, 0);
  expect(is_in_time, fmt::format("the slowest reply took {:.2f} ms, {} the deadline of {:.2f} ms{}",
                                 labkit::summarize(slowest_ms).median_ms,
                                 is_in_time ? "within" : "which misses", deadline_ms,
                                 is_in_time ? "" : longest_call_text()));
}

void expect_service_portable() {
  expect_service_in_order();
  expect_service_values();
  expect_deadline_met();
}

// One criterion, since either half is easy to meet at the cost of the other.
void expect_deadline_met_cheaply() {
  expect_deadline_met();
  const double bound_ms = median("bound");
  std::vector<double> speeds;
  for (const Sample& sample : samples("learner")) speeds.push_back(bound_ms / host_ms(sample));
  expect(reaches(speeds, threshold()),
         fmt::format("all the work took {:.2f} ms, and the bound is {:.2f} ms (at most {:.2f} "
                     "allowed){}",
                     median("learner"), bound_ms, bound_ms / threshold(), bulk_sms_text()));
  expect_bulk_done_without_requests();
}

}  // namespace

TEST(shapes, values) { expect_tasks_done(); }
TEST(shapes, ordering) { expect_no_ordering_errors(); }
TEST(shapes, speed) { expect_gain(); }

TEST(shapes, placement) {
  show_map_and_plan();
  expect_placed_as_planned();
}

TEST(shapes, other_gpu) {
  expect_one_wave();
  expect_placed_as_planned();
  expect_tasks_done();
}

TEST(urgent, values) {
  expect_scrambled(kBulk, kWaves * device().sm_count * device().threads_per_sm);
  expect_scrambled(kUrgent, kBulkThreads);
}

TEST(urgent, ordering) { expect_no_ordering_errors(); }

TEST(urgent, isolation) {
  const MapRow bulk = row_of(kBulk);
  const MapRow urgent = row_of(kUrgent);
  illustrate(draw_sm_map({bulk, urgent}));
  const bool apart = sms_used(urgent) > 0 && sms_shared(bulk, urgent) == 0;
  expect(apart,
         fmt::format("the bulk work used {} of {} SMs, {}", sms_used(bulk), device().sm_count,
                     apart ? "but not the urgent kernel's" : "the urgent kernel's among them"));
}

TEST(urgent, speed) {
  illustrate(fmt::format("{:24}{:>12}{:>12}  (ms, {})\n", "", "urgent done", "bulk done",
                         device().is_modelled ? "modelled" : "measured"));
  for (const auto& [phase, label] : {std::pair{"baseline", "two ordinary streams"},
                                     {"priority", "a high-priority stream"},
                                     {"learner", "your streams"}}) {
    illustrate(fmt::format("{:24}{:12.3f}{:12.3f}\n", label, median(phase, latency_ms),
                           median(phase, bulk_ms)));
  }
  expect_gain(latency_ms);
  const double slowdown = median("learner", bulk_ms) / median("baseline", bulk_ms);
  expect(slowdown <= most_bulk_slowdown(),
         fmt::format("the bulk work takes {:.2f} times as long (at most {:.2f} allowed)", slowdown,
                     most_bulk_slowdown()));
}

TEST(loose_deadline, values) { expect_service_right(); }
TEST(loose_deadline, ordering) { expect_service_in_order(); }
TEST(loose_deadline, speed) { expect_deadline_met_cheaply(); }
TEST(loose_deadline, other_gpu) { expect_service_portable(); }

TEST(tight_deadline, values) { expect_service_right(); }
TEST(tight_deadline, ordering) { expect_service_in_order(); }
TEST(tight_deadline, speed) { expect_deadline_met_cheaply(); }
TEST(tight_deadline, other_gpu) { expect_service_portable(); }
