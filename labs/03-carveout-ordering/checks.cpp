#include <fmt/format.h>

#include "judge/judge.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

void expect_both_outputs() {
  const std::size_t size = device().sm_count * kThreads;
  expect_values<std::uint32_t>("plain", size,
                               [](std::size_t i) { return expected_plain(seed(), i); });
  expect_values<std::uint32_t>("tiled", size,
                               [](std::size_t i) { return expected_tiled(seed(), i); });
  expect_launched({"plain", "tiled"});
}

double share_together(const Sample& sample) {
  return overlap_share(sample.kernels("plain"), sample.kernels("tiled"));
}

void show_splits(const Sample& sample) {
  for (const auto* kernel : sample.kernels()) {
    illustrate(fmt::format("`{}` sets an idle SM to {} KiB of shared memory\n",
                           sample.trace->kernels[kernel->launch.kernel].name,
                           kernel->launch.carveout_bytes / 1024));
  }
}

void expect_together() {
  if (median("baseline", share_together) >= threshold()) {
    cannot_show("on this device the two kernels overlap with no help");
  }
  show_splits(samples("learner").front());
  expect_share("of `tiled` ran beside `plain`", share_together);
}

}  // namespace

TEST(order, values) { expect_both_outputs(); }
TEST(order, ordering) { expect_no_ordering_errors(); }
TEST(order, overlap) { expect_together(); }
TEST(order, speed) { expect_gain(); }

TEST(preference, values) { expect_both_outputs(); }
TEST(preference, ordering) { expect_no_ordering_errors(); }
TEST(preference, overlap) { expect_together(); }
TEST(preference, speed) { expect_gain(); }
