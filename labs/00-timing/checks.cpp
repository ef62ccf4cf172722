#include <fmt/format.h>

#include <algorithm>
#include <labkit/statistics.hpp>
#include <string>
#include <vector>

#include "judge/judge.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

constexpr int kLeastSamples = 3;

void expect_work_done() {
  expect_values<std::uint32_t>("result", 1, [](std::size_t) { return expected_result(seed()); });
}

double accuracy(const Reading& reading) {
  return labkit::accuracy(reading.read_ms, reading.true_ms);
}

constexpr const char* kTwoKernels =
    "That is two kernels' time. Did the clock start before earlier work had ended, or stop only "
    "after other work?\n";
constexpr const char* kTheMean =
    "That is twice the usual time. Did you take a mean, or did one sample cover two kernels?\n";

// A round reads the stopwatch once for each of the harness's scripts, and its worst reading counts.
void expect_true_readings(const char* if_doubled) {
  const std::vector<Reading> readings = output<Reading>("readings");
  const std::size_t scripts = static_cast<std::size_t>(number("scripts"));
  if (scripts == 0 || readings.size() < scripts) fail("the stopwatch was never read");
  std::vector<Reading> worst;
  for (std::size_t first = 0; first + scripts <= readings.size(); first += scripts) {
    worst.push_back(
        *std::ranges::min_element(&readings[first], &readings[first] + scripts, {}, accuracy));
  }
  std::ranges::sort(worst, {}, accuracy);
  std::vector<double> accuracies(worst.size());
  std::ranges::transform(worst, accuracies.begin(), accuracy);
  const Reading& typical = worst[worst.size() / 2];
  if (labkit::accuracy(typical.read_ms, 2 * typical.true_ms) >= threshold()) illustrate(if_doubled);
  expect(reaches(accuracies, threshold()),
         fmt::format("a kernel of {:.3f} ms read as {:.3f} ms (within {:.0f}% needed)",
                     typical.true_ms, typical.read_ms, 100 * (1 - threshold())));
}

// The stopwatch queued the work once in its stream, read it truly, and gave the host back in time.
void expect_true_and_prompt(const char* function, const char* waited_for) {
  if (const double calls = number("calls"); calls != 1) {
    fail(fmt::format("{} must run the work once, and ran it {} times", function, calls));
  }
  if (number("put_off") > 0) {
    fail(fmt::format("{} returned before it had queued the work", function));
  }
  if (number("in_another_stream") > 0) {
    fail(fmt::format("{} must run the work in the stream that it is given, and used another",
                     function));
  }
  std::vector<double> time_left = output<double>("holds");
  if (time_left.empty()) fail("the stopwatch was never read");
  const double held_ms = labkit::summarize(time_left).median_ms;
  const double limit_ms = number("limit");
  for (double& hold : time_left) hold = limit_ms - hold;
  if (!reaches(time_left, 0)) {
    fail(fmt::format("{} held the host for {:.1f} ms: it waited for {}", function, held_ms,
                     waited_for));
  }
  expect_true_readings(kTwoKernels);
}

void expect_real_waits() {
  expect_no_ordering_errors();
  for (const Reading& reading : output<Reading>("long_readings")) {
    if (is_true(reading)) continue;
    fail(fmt::format(
        "a kernel of {:.0f} ms read as {:.1f} ms. Does your stopwatch assume how long the work "
        "lasts, say with a pause in place of a wait?",
        reading.true_ms, reading.read_ms));
  }
}

const char* words_for(Wait wait) {
  switch (wait) {
    case Wait::never: return "never waits";
    case Wait::at_the_end: return "waits at the end";
    case Wait::after_each_launch: return "waits after each launch";
  }
  return "";
}

double accuracy_of(const Trial& trial) {
  return labkit::accuracy(trial.predicted_ms, trial.measured_ms);
}

}  // namespace

TEST(predict, prediction) {
  const std::vector<Trial> trials = output<Trial>("trials");
  if (trials.empty()) fail("no trial was run");
  const Trial& shown = trials.front();
  illustrate(
      fmt::format("one trial: {} kernels of {} ms, with chores of {} ms, in a loop that {}:\n",
                  shown.rounds, shown.kernel_ms, shown.chore_ms, words_for(shown.wait)));
  illustrate(fmt::format("you predicted {:.2f} ms, and the clock read {:.2f}\n", shown.predicted_ms,
                         shown.measured_ms));
  illustrate(fmt::format("and {} trials that are not shown, here or in the timeline\n",
                         trials.size() - 1));

  const Trial worst = std::ranges::min(trials, {}, accuracy_of);
  const double allowed = 100 * (1 - threshold());
  if (reaches({accuracy_of(worst)}, threshold())) {
    return expect(true,
                  fmt::format("all {} predictions are within {:.0f}%", trials.size(), allowed));
  }
  fail(fmt::format(
      "your worst trial is more than {:.0f}% too {}, for a loop that {} and whose {} is "
      "the longer step",
      allowed, worst.predicted_ms < worst.measured_ms ? "low" : "high", words_for(worst.wait),
      worst.kernel_ms > worst.chore_ms ? "kernel" : "chore"));
}

TEST(too_early, values) { expect_work_done(); }
TEST(too_early, ordering) { expect_real_waits(); }
TEST(too_early, reading) { expect_true_readings(kTwoKernels); }

TEST(first_use, values) { expect_work_done(); }
TEST(first_use, ordering) { expect_real_waits(); }
TEST(first_use, reading) { expect_true_readings(kTwoKernels); }

TEST(noise, values) { expect_work_done(); }

// Two samples get past slow calls that are evenly spaced, as those of `reading` are. The calls are
// counted on the virtual GPU alone, where this criterion is always judged.
TEST(noise, ordering) {
  expect_real_waits();
  const double deciding = number("deciding calls");
  if (deciding == 0 || deciding >= kLeastSamples) return;
  fail(fmt::format(
      "fewer than {0} samples affect the reading. Slow calls can come one after another, and of "
      "two samples that differ, nothing says which is the usual one: take at least {0}",
      kLeastSamples));
}

TEST(noise, reading) { expect_true_readings(kTheMean); }

TEST(one_stream, values) { expect_work_done(); }
TEST(one_stream, ordering) { expect_real_waits(); }
TEST(one_stream, reading) { expect_true_and_prompt("time_in_stream_ms", "the other stream"); }

TEST(events, values) { expect_work_done(); }
TEST(events, ordering) { expect_real_waits(); }
TEST(events, reading) { expect_true_and_prompt("start_timed", "the GPU"); }

TEST(errors, values) { expect_work_done(); }
TEST(errors, ordering) { expect_no_ordering_errors(); }

TEST(errors, status) {
  if (number("sound") != 0) fail("work that succeeded was reported as an error");
  if (number("refused") == 0) {
    fail("CUDA refused a launch, and run_checked did not return that error");
  }
  if (number("failing") == 0) {
    fail(fmt::format("a kernel failed after {:.0f} ms, and run_checked did not return that error",
                     number("failed after")));
  }
  if (number("sound again") != 0) {
    fail("after a refused launch, work that succeeded was reported with that launch's error");
  }
  if (number("refused") != number("error of refusal") ||
      number("failing") != number("error of failure")) {
    fail("a failure was reported as some other error: return the one that CUDA gave");
  }
  const std::size_t runs = samples("learner").front().kernels("compute").size();
  if (runs != 1) fail(fmt::format("run_checked must run the work once, and ran it {} times", runs));
  expect(true, "sound work, a refused launch and a failing kernel were each reported rightly");
}
