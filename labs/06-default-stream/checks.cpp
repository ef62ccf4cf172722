#include "judge/jobs.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

void expect_sums(bool decoded) {
  expect_given_work("add_up", kJobs, kKernelMs);
  if (decoded) expect_launched({"decode"});
  expect_values<std::uint32_t>("sums", kJobs,
                               [=](std::size_t i) { return expected_sum(seed(), i, decoded); });
}

// A wait for the whole device would make a short request wait for another thread's long one.
void expect_independent_threads() {
  for (const Sample& sample : samples("learner")) {
    const auto device_waits =
        std::count_if(sample.calls.begin(), sample.calls.end(),
                      [](auto* call) { return call->kind == overlap::CallKind::sync_device; });
    // One is the harness's own, at the end.
    if (device_waits > 1)
      fail("a thread waits for the whole device, and so for other threads' jobs");
  }
  expect_each_beside_the_last("add_up");
}

}  // namespace

TEST(streams, values) { expect_sums(false); }
TEST(streams, ordering) { expect_no_ordering_errors(); }
TEST(streams, overlap) { expect_each_beside_the_last("add_up"); }
TEST(streams, speed) { expect_gain(); }

TEST(threads, values) { expect_sums(false); }
TEST(threads, ordering) { expect_no_ordering_errors(); }
TEST(threads, overlap) { expect_independent_threads(); }
TEST(threads, speed) { expect_gain(); }

TEST(library, values) { expect_sums(true); }
TEST(library, ordering) { expect_no_ordering_errors(); }
TEST(library, overlap) { expect_independent_threads(); }
TEST(library, speed) { expect_gain(); }
