#include <fmt/format.h>

#include <algorithm>

#include "judge/judge.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

int most_host_waits() {
  int most = 0;
  for (const Sample& sample : samples("learner")) most = std::max(most, sample.host_waits());
  return most - 1;  // The harness ends each sample with a wait of its own.
}

double share_of_all_three(const Sample& sample) {
  const Operations head = sample.kernels("smooth_head");
  const Operations middle = sample.kernels("smooth_middle");
  const Operations tail = sample.kernels("smooth_tail");
  return std::min(
      {overlap_share(head, middle), overlap_share(middle, tail), overlap_share(head, tail)});
}

}  // namespace

TEST(waits, values) {
  const int total = expected_sum(seed(), 0, kSamples);
  expect_values<int>("total", 1, [=](std::size_t) { return total; });
  expect_values<int>("output", kSamples, [=](int i) { return expected_smooth(seed(), total, i); });
  expect_launched({"sum_blocks", "sum_partials", "smooth_head", "smooth_middle", "smooth_tail"});
}

TEST(waits, ordering) { expect_no_ordering_errors(); }
TEST(waits, overlap) { expect_share("of head, middle and tail ran together", share_of_all_three); }
TEST(waits, speed) { expect_gain(); }

TEST(waits, one_wait) {
  const int waits = most_host_waits();
  expect(waits <= threshold(),
         fmt::format("waits by the host: {} (at most {} allowed)", waits, threshold()));
}

// A wait after every launch is safe too, but it is what this lab removes.
TEST(waits, host_access) {
  expect_no_ordering_errors();
  if (most_host_waits() > threshold()) fail("safe only while the host waits between launches");
}

TEST(attach, values) {
  expect_values<int>("sums", kSamples / kThreads,
                     [](int block) { return expected_sum(seed(), block * kThreads, kThreads); });
  expect_values<int>("next", kSamples, [](int i) { return next_sample(seed(), i); });
  expect_launched({"sum_blocks"});
}

TEST(attach, ordering) { expect_no_ordering_errors(); }
TEST(attach, speed) { expect_gain(); }
