#include "analysis/describe.hpp"
#include "analysis/model/run.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"
#include "judge/waits.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

using overlap::Index;
using overlap::Node;
using overlap::analysis::Run;

int rounds() { return static_cast<int>(number("rounds")); }

labkit::Comparison compare_sums(bool decoded) {
  std::uint32_t sums[kJobs];
  for (int job = 0; job < kJobs; ++job) sums[job] = output<std::uint32_t>(kSumOutputs[job]).at(0);
  return labkit::compare(sums, kJobs, [decoded, count = rounds()](std::size_t i) {
    return expected_sum(seed(), i, count, decoded);
  });
}

void expect_sums(bool decoded) {
  expect_given_work("add_up", kJobs, 0);
  if (decoded) expect_launched({"decode"});
  const labkit::Comparison sums = compare_sums(decoded);
  expect(sums.ok(), "sums: " + sums.describe());
}

template <class Reference>
bool is_right(std::string_view name, std::size_t size, Reference reference) {
  const auto values = output<std::uint32_t>(name);
  return values.size() == size && labkit::compare(values.data(), size, reference).ok();
}

// Whether a thread launched add_up in a stream that another thread's add_up had not yet left.
bool jobs_share_a_stream(const Sample& sample) {
  const Operations jobs = sample.kernels("add_up");
  const auto& calls = sample.trace->calls;
  const auto holds_up = [&](const overlap::Operation* first, const overlap::Operation* second) {
    const overlap::Call& launch = calls[second->call];
    return first->stream == second->stream && first->call < second->call &&
           calls[first->call].thread != launch.thread && launch.start < first->end;
  };
  return std::ranges::find_first_of(jobs, jobs, holds_up) != jobs.end();
}

// Where the timed jobs share one too, that is for `overlap` to tell.
void expect_own_streams(const char* run) {
  if (jobs_share_a_stream(samples("learner").front())) return;
  if (std::ranges::none_of(samples(run), jobs_share_a_stream)) return;
  fail(
      "when all the threads were called at one instant, two of them took the same stream for "
      "add_up");
}

// What is wrong in the timed runs too says nothing about what the threads share.
template <class Reference>
void expect_threads_safe(bool are_timed_results_right, Reference reply_at_once) {
  if (!testing::Test::HasFailure()) expect_downloads_waited_for();
  for (const char* run : {kFirstCallsAtOnce, kLaterCallsAtOnce}) {
    expect_own_streams(run);
    if (!are_timed_results_right || is_right(run, kJobs, reply_at_once)) continue;
    fail(
        "when all the threads were called at one instant, a result was wrong. Do they share a "
        "variable or a buffer on the host?");
  }
}

void expect_no_race_for_sums(bool decoded) {
  expect_no_ordering_errors();
  expect_threads_safe(compare_sums(decoded).ok(), [decoded](std::size_t i) {
    return expected_sum(seed(), i, rounds_at_once(i), decoded);
  });
  expect_own_streams(kAnotherBatch);
}

// Whether a call waits for a kernel that is still running, directly or through streams and events.
bool waits_for(const Run& run, Index step, Node kernel) {
  const overlap::analysis::Step& call = run.steps[step];
  if (!call.wait || kernel >= call.first_node ||
      run.nodes[kernel].end <= call.start + overlap::analysis::kTimeTolerance) {
    return false;
  }
  return call.awaits_all || std::ranges::any_of(run.awaited[step], [&](Node awaited) {
           return awaited == kernel || run.ordering.happens_before(kernel, awaited);
         });
}

// In a server, the job of another thread could be a long one.
void expect_no_wait_for_another_thread() {
  for (const Sample& sample : samples("learner")) {
    const overlap::Trace& trace = *sample.trace;
    const Run run(trace, overlap::Window::of(*sample.phase));
    const Index harness_thread = sample.calls.back()->thread;  // Its wait ends each sample.
    for (const overlap::Operation* launch : sample.kernels("add_up")) {
      const Node kernel = run.node_of[launch - trace.operations.data()];
      for (Index step = 0; step < run.steps.size(); ++step) {
        const overlap::Call& call = run.call_of(step);
        if (call.thread == harness_thread || call.thread == run.thread_of(kernel) ||
            !waits_for(run, step, kernel))
          continue;
        fail(fmt::format(
            "one thread's {} (line {}) cannot return until another thread's add_up has ended",
            trace.names[call.name], overlap::location_of(trace, call.site).line));
      }
    }
  }
}

void expect_independent_threads() {
  expect_no_wait_for_another_thread();
  expect_each_beside_the_last("add_up");
  if (testing::Test::HasFailure() || number("short_jobs_held_up") == 0) return;
  fail(
      "short jobs did not return before a long one. Is a lock held while a thread waits for it, "
      "can a job get a stream that is still busy, or does a thread sleep?");
}

// With a pause, all the decodings can be over before the first add_up starts. That only suits the
// moments at which these four requests come, so the streams are judged as well as the times.
void expect_room_for_a_later_request() {
  if (testing::Test::HasFailure()) return;
  for (const Sample& sample : samples("learner")) {
    for (const overlap::Operation* launch : sample.kernels("add_up")) {
      if (sample.trace->streams.at(launch->stream).kind == overlap::StreamKind::non_blocking)
        continue;
      fail(
          "the jobs overlapped only by luck of timing: the legacy stream waits for add_up's "
          "stream, so a request that came a little later could not be decoded until add_up had "
          "ended");
    }
  }
}

double share_beside_the_longest(const Sample& sample) {
  Operations others = sample.kernels("add_up");
  if (others.empty()) return 0;
  const overlap::Operation* longest =
      std::ranges::max(others, {}, [](const auto* launch) { return span_ms({launch}); });
  std::erase(others, longest);
  return overlap_share({longest}, others);
}

}  // namespace

TEST(streams, values) { expect_sums(false); }
TEST(streams, ordering) { expect_no_ordering_errors(); }
TEST(streams, overlap) { expect_each_beside_the_last("add_up"); }
TEST(streams, speed) { expect_gain(); }

TEST(threads, values) { expect_sums(false); }
TEST(threads, ordering) { expect_no_race_for_sums(false); }
TEST(threads, overlap) { expect_independent_threads(); }
TEST(threads, speed) { expect_gain(); }

TEST(library, values) { expect_sums(true); }
TEST(library, ordering) { expect_no_race_for_sums(true); }

TEST(library, overlap) {
  expect_independent_threads();
  expect_room_for_a_later_request();
}

TEST(library, speed) {
  expect_gain();
  expect_room_for_a_later_request();
}

TEST(server, values) {
  expect_given_work("add_up", kRequests, 0);
  expect_launched({"decode", "sign"});
  expect_all_released("open to close");
  expect_values<std::uint32_t>(
      "replies", kRequests, [count = rounds()](int i) { return expected_reply(seed(), i, count); });
}

TEST(server, ordering) {
  expect_no_ordering_errors();
  const auto reply = [count = rounds()](int i) { return expected_reply(seed(), i, count); };
  const auto reply_at_once = [](int i) { return expected_reply_at_once(seed(), i); };
  expect_threads_safe(is_right("replies", kRequests, reply), reply_at_once);
}

TEST(server, overlap) {
  expect_no_wait_for_another_thread();
  expect_share("of the short requests' hashing ran beside the long one", share_beside_the_longest);
}

TEST(server, speed) { expect_gain(); }
