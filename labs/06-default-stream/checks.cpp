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

// Waiting for the legacy stream is waiting for the earlier work of every blocking stream.
bool waits_for_another_job(const Sample& sample, const overlap::Call& call) {
  const overlap::Trace& trace = *sample.trace;
  if (call.kind != overlap::CallKind::sync_stream ||
      trace.streams[call.stream].kind != overlap::StreamKind::legacy) {
    return false;
  }
  return std::ranges::any_of(sample.kernels("add_up"), [&](const overlap::Operation* kernel) {
    const overlap::Call& launch = trace.calls[kernel->call];
    return launch.thread != call.thread && launch.end < call.start && call.start < kernel->end &&
           trace.streams[kernel->stream].kind != overlap::StreamKind::non_blocking;
  });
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
    for (const overlap::Call* call : sample.calls) {
      if (!waits_for_another_job(sample, *call)) continue;
      fail("a thread waits for the legacy stream, and so for the jobs in all blocking streams");
    }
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
