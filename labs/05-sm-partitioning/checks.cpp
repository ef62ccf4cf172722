#include <fmt/format.h>

#include <algorithm>

#include "judge/judge.hpp"
#include "reference.hpp"
#include "sm_map.hpp"

using namespace overlap::judge;

namespace {

// How much longer the bulk work may take for giving up some SMs.
constexpr double kMostBulkSlowdown = 1.6;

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

// From the call that launches the urgent kernel to its end.
double latency_ms(const Sample& sample) {
  const Operations urgent = sample.kernels("urgent_kernel");
  if (urgent.empty()) fail("the urgent kernel did not run");
  return static_cast<double>(urgent[0]->end - sample.trace->calls[urgent[0]->call].start) / 1e6;
}

double bulk_ms(const Sample& sample) { return span_ms(sample.kernels("bulk_kernel")); }

}  // namespace

TEST(shapes, values) {
  const int most = major_sms(device().sm_count);
  expect_scrambled(kMajor, most * kMajorItemsPerSm);
  expect_scrambled(kMinor, (device().sm_count - most) * kMinorItemsPerSm);
  expect_scrambled(kFiller, most * kFillerItemsPerSm);
  expect_launched({"major_kernel", "minor_kernel", "filler_kernel"});
}

TEST(shapes, ordering) { expect_no_ordering_errors(); }
TEST(shapes, speed) { expect_gain(); }

TEST(shapes, placement) {
  const MapRow major = row_of(kMajor);
  const MapRow minor = row_of(kMinor);
  const MapRow filler = row_of(kFiller);
  illustrate(draw_sm_map({major, minor, filler}));
  const int sms = device().sm_count;
  int as_planned = 0;
  for (std::size_t sm = 0; sm < major.blocks.size(); ++sm) {
    const bool has_major = holds(major, sm);
    if (has_major == holds(filler, sm) && has_major != holds(minor, sm)) ++as_planned;
  }
  as_planned = std::max(0, as_planned - std::abs(sms_used(major) - major_sms(sms)));
  expect(as_planned >= threshold() * sms,
         fmt::format("{} of {} SMs held what the plan gives them ({:.0f}% needed)", as_planned, sms,
                     100 * threshold()));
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
                         device().is_virtual ? "modelled" : "measured"));
  for (const auto& [phase, label] : {std::pair{"baseline", "two ordinary streams"},
                                     {"priority", "a high-priority stream"},
                                     {"learner", "your streams"}}) {
    illustrate(fmt::format("{:24}{:12.3f}{:12.3f}\n", label, median(phase, latency_ms),
                           median(phase, bulk_ms)));
  }
  expect_gain(latency_ms);
  const double slowdown = median("learner", bulk_ms) / median("baseline", bulk_ms);
  expect(slowdown <= kMostBulkSlowdown,
         fmt::format("the bulk work takes {:.2f} times as long (at most {} allowed)", slowdown,
                     kMostBulkSlowdown));
}
