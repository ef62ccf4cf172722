#include <fmt/ranges.h>

#include <algorithm>
#include <labkit/statistics.hpp>
#include <limits>
#include <set>

#include "judge/jobs.hpp"
#include "judge/pipelines.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

constexpr std::size_t kWarp = 32;

void expect_both_results() {
  const auto sms = static_cast<std::size_t>(device().sm_count);
  const auto after = [input_seed = seed()](const char* repeats, std::uint32_t mask) {
    return [=, count = static_cast<int>(number(repeats))](std::size_t i) {
      return Generator::from(input_seed).advanced(labkit::random_bits(input_seed, i), count) & mask;
    };
  };
  expect_values<std::uint32_t>("walked", sms * kWarp,
                               after("steps", static_cast<std::uint32_t>(number("last_index"))));
  expect_values<std::uint32_t>("crunched", 4 * sms * device().threads_per_sm, after("rounds", ~0U));
}

std::string mistake_at(std::size_t i, const OddResults& odd) {
  if (i < odd.crunched_words) {
    return fmt::format("item {} of {} got a wrong result or none", i / 4, odd.crunched_words / 4);
  }
  const std::size_t walker = i - odd.crunched_words;
  return walker < odd.walkers
             ? fmt::format("walker {} of {} got a wrong result or none", walker, odd.walkers)
             : fmt::format("more walkers ran than the {} that there are", odd.walkers);
}

void expect_odd_job_done() {
  const auto sms = static_cast<std::size_t>(odd_sms(device().sm_count));
  const OddResults odd{4 * sms * device().threads_per_sm, sms * kWarp};
  const auto last_index = static_cast<std::uint32_t>(number("last_index"));
  const auto results = output<std::uint32_t>("results_with_odd_sms");
  for (std::size_t i = 0; i < odd.crunched_words + device().sm_count * kWarp; ++i) {
    if (results.at(i) == odd.expected(seed(), i, last_index)) continue;
    fail(fmt::format("when job.sms was {}, {}", sms, mistake_at(i, odd)));
  }
}

void expect_one_launch() {
  for (const Sample& sample : samples("learner")) {
    const std::size_t launches = sample.kernels().size();
    if (launches == 1) continue;
    fail(fmt::format("this part allows one launch, and there were {}", launches));
  }
}

// The given kernel did its job, which it cannot do in half the time that it takes on its own.
void expect_job_done_by(const char* kernel) {
  const Measure its_ms = [kernel](const Sample& sample) {
    return busy_ms(launches_of(sample, kernel));
  };
  double alone_ms = std::numeric_limits<double>::infinity();
  for (const Sample& sample : samples("baseline")) alone_ms = std::min(alone_ms, its_ms(sample));
  const double took_ms = median("learner", its_ms);
  if (took_ms >= alone_ms / 2) return;
  fail(fmt::format(
      "`{}` ran for {:.3f} ms, and its job takes {:.3f}: the two given kernels must do the work",
      kernel, took_ms, alone_ms));
}

// The results follow from a formula, which the checks use, and so could an exercise. What it then
// leaves out shows in what its kernels ask of the GPU, which only the virtual one can tell.
void expect_share_of_baseline(double least, const char* work,
                              overlap::Nanoseconds overlap::Launch::*demand) {
  const Measure total = [demand](const Sample& sample) {
    overlap::Nanoseconds sum = 0;
    for (const overlap::Operation* kernel : sample.kernels()) sum += kernel->launch.*demand;
    return static_cast<double>(sum);
  };
  const double share = median("learner", total) / median("baseline", total);
  if (share >= least) return;
  fail(fmt::format(
      "the GPU did only {:.0f}% of the {}. The task is to hide the work, not to skip it: take "
      "every step and every round as given",
      100 * share, work));
}

// The same loads cost under half as much when each warp makes only a few of them.
void expect_table_walked() {
  expect_share_of_baseline(0.3, "reading of memory", &overlap::Launch::memory_demand);
}

void expect_both_jobs_done() {
  expect_share_of_baseline(0.9, "arithmetic", &overlap::Launch::issue_demand);
  expect_table_walked();
}

// The output has room for the timed run's lists, which may be more.
void expect_sums(const std::string& name, double lists, int steps) {
  const auto last_index = static_cast<std::uint32_t>(number("last_index"));
  const auto count = static_cast<std::size_t>(lists);
  const auto sums = output<std::uint32_t>(name);
  for (std::size_t i = count; i < sums.size(); ++i) {
    if (sums[i] != labkit::kPoisonWord)
      fail(fmt::format("{}: sum {} was written, of {} lists", name, i, count));
  }
  expect_values<std::uint32_t>(name, static_cast<std::size_t>(number("lists")), [&](std::size_t i) {
    return i < count ? expected_sum(seed(), i, steps, last_index) : labkit::kPoisonWord;
  });
}

std::uint64_t threads_in(const Operations& launches) {
  std::uint64_t threads = 0;
  for (const overlap::Operation* kernel : launches) {
    threads += kernel->launch.blocks * kernel->launch.threads_per_block;
  }
  return threads;
}

void expect_few_enough_threads(const char* phase, int sms) {
  const std::uint64_t allowed = sms * kWarp;
  for (const Sample& sample : samples(phase)) {
    const std::uint64_t threads = threads_in(sample.kernels());
    if (threads <= allowed) continue;
    fail(fmt::format("the launch had {} threads, and on {} SMs this part allows {}", threads, sms,
                     allowed));
  }
}

// However memory rounds off the corner, a step beats neither limit.
void expect_both_limits_kept() {
  const auto predictions = output<double>("near the corner");
  std::size_t index = 0;
  for (const int walkers : kWalkersNearCorner) {
    const double least_ns = std::max(kCornerLatencyNs, walkers / kCornerLoadsPerNs);
    if (predictions.at(index++) >= threshold() * least_ns) continue;
    fail("but near the place where the two limits meet, a step is shorter than one of them allows");
  }
}

}  // namespace

TEST(predict, prediction) {
  const auto trials = output<Trial>("trials");
  const double most_loads_per_ns = number("most_loads_per_ns");
  std::string table = fmt::format(
      "Latency {:.0f} ns, at most {:.1f} loads per ns. Examples, which are not scored:\n"
      "walkers  predicted ns    took ns  bandwidth used\n",
      number("latency_ns"), most_loads_per_ns);
  std::set<std::string> misses;
  std::size_t right = 0;
  bool adds_limits = false;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    const std::string phase = fmt::format("trial {}", i + 1);
    const double overhead_ms = median(fmt::format("no steps {}", i + 1), device_ms);
    const Measure step_ns = [&](const Sample& sample) {
      return 1e6 * (device_ms(sample) - overhead_ms) / trial.steps;
    };
    const double took_ns = median(phase, step_ns);
    const double used = std::min(1.0, trial.walkers / took_ns / most_loads_per_ns);
    if (i < kExampleTrials) {
      table += fmt::format("{:>7}{:>14.0f}{:>11.0f}{:>15.0f}%\n", trial.walkers,
                           trial.predicted_ns[0], took_ns, 100 * used);
      continue;
    }
    const double worst_ns = std::ranges::min(
        trial.predicted_ns, {}, [&](double ns) { return labkit::accuracy(ns, took_ns); });
    if (predicts(worst_ns, phase, step_ns)) {
      ++right;
      continue;
    }
    misses.insert(fmt::format("; too {} for {} walkers", worst_ns > took_ns ? "long" : "short",
                              used < 0.5 ? "few" : "many"));
    const double sum_ns = number("latency_ns") + trial.walkers / most_loads_per_ns;
    adds_limits = adds_limits || (worst_ns > took_ns && std::abs(worst_ns / sum_ns - 1) < 0.001);
  }
  illustrate(table);
  const char* why =
      adds_limits
          ? ". The two limits do not add up: memory serves other loads while one is on its way"
          : "";
  expect(right > 0 && misses.empty(),
         fmt::format("{} of {} hidden trials within {:.0f}%{}{}", right,
                     trials.size() - kExampleTrials, 100 * (1 - threshold()), fmt::join(misses, ""),
                     why));
  if (!HasFailure()) expect_both_limits_kept();
}

TEST(streams, values) {
  expect_both_results();
  expect_job_done_by("walk");
  expect_job_done_by("crunch");
}

TEST(streams, ordering) {
  expect_no_ordering_errors();
  const std::uint64_t walkers = device().sm_count * kWarp;
  const std::uint64_t threads = threads_in(launches_of(samples("learner").front(), "walk"));
  if (threads > 0 && threads < walkers) {
    fail(fmt::format("on a GPU of {} SMs, `walk` had {} threads for {} walkers", device().sm_count,
                     threads, walkers));
  }
  expect_both_jobs_done();
  expect_odd_job_done();
}

TEST(streams, speed) { expect_gain(); }

TEST(roles, values) {
  expect_one_launch();
  expect_both_results();
  if (number("unsigned_results") > 0) {
    fail(
        "some results were not written by walk_one or crunch_share: they were left out, or the "
        "check cannot see which warp gave them");
  }
}

TEST(roles, ordering) {
  expect_no_ordering_errors();
  if (const double missing = number("unsigned_results"); missing > 0) {
    fail(fmt::format(
        "on a GPU of {} SMs, {} results were left out, or not written by walk_one or crunch_share",
        device().sm_count, missing));
  }
  expect_both_jobs_done();
  expect_odd_job_done();
}

// Time alone cannot tell: in a big enough block, a warp that does both jobs costs little.
TEST(roles, one_job_each) {
  const double mixed = number("mixed_warps");
  expect(mixed == 0, fmt::format("{} of the {} warps that walked also crunched", mixed,
                                 number("walking_warps")));
}

TEST(roles, speed) { expect_gain(); }

TEST(lists, values) {
  expect_one_launch();
  expect_few_enough_threads("learner", device().sm_count);
  expect_sums("sums", number("lists"), static_cast<int>(number("steps")));
}

TEST(lists, ordering) {
  expect_no_ordering_errors();
  expect_few_enough_threads("learner", device().sm_count);
  expect_table_walked();
  constexpr const char* kOddCase = "sums_with_odd_steps_and_sms";
  const int sms = odd_sms(device().sm_count);
  expect_few_enough_threads(kOddCase, sms);
  expect_sums(kOddCase, number("odd_lists"), kOddSteps);
}

TEST(lists, speed) {
  const double baseline = median("baseline"), bound = median("bound"), learner = median("learner");
  if (baseline - learner < threshold() * (baseline - bound)) {
    illustrate(
        fmt::format("Loads on their way, going by the time: on average {:.1f} for each thread.\n"
                    "This device's memory has room for {:.1f} or more.\n",
                    baseline / learner, baseline / bound));
  }
  expect_gain();
}
