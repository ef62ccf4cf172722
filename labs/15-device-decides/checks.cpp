#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <iterator>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "expected.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"

using namespace overlap::judge;

namespace {

// Enough for an answer that asks every 32 rounds, and far from enough for one that never asks.
constexpr int kMostSpareSweeps = kMaps * 2 * 33;

// For one search. The handout allows "about 32".
constexpr int kMostSpareRounds = 40;

// A right answer that decides after every round takes up to 1.6 times the bound. Where the bound
// itself gains less than this, time cannot tell that answer from the baseline.
constexpr double kLeastGraphGain = 2.5;

void expect_times(const Answer& answer) {
  expect_values<std::uint32_t>("times", answer.times.size(),
                               [&](std::size_t i) { return answer.times[i]; });
}

void expect_times_by_given_sweeps(const Answer& answer) {
  expect_times(answer);
  const int needed = answer.sweeps;
  const int ran = static_cast<int>(number("sweeps"));
  if (ran < needed) {
    fail(fmt::format("the given kernel `sweep` ran {} times, and the maps need {}", ran, needed));
  }
  // The count is of all the maps, so one of them may have had too few sweeps however high it is.
  if (ran > needed + kMostSpareSweeps && output<unsigned>("times") == answer.times) {
    fail(fmt::format(
        "`sweep` ran {} times, and the maps need only {}: a search must stop soon after its map "
        "has settled, with at most {} sweeps to spare in all",
        ran, needed, kMostSpareSweeps));
  }
}

void expect_roads_searched() {
  const Answer answer = expected_on_roads(seed());
  expect_values<std::uint32_t>("roads", answer.times.size(),
                               [&](std::size_t i) { return answer.times[i]; });
  const std::vector<int> sweeps = output<int>("road_sweeps");
  for (int road = 0; road < kRoads; ++road) {
    const int ran = sweeps.at(road) / 2;
    if (ran <= kRoadRounds[road] + kMostSpareRounds) continue;
    fail(fmt::format(
        "on a road that needs {} rounds, the search ran {}: it must stop within about 32 rounds of "
        "settling, however long it has run",
        kRoadRounds[road], ran));
  }
}

// Time alone would let the host keep the loop, on a machine whose launches are quick.
void expect_at_most_launches(std::size_t for_each_search) {
  for (const Sample& sample : samples("learner")) {
    std::set<overlap::Index> calls;
    for (const overlap::Operation* operation : sample.operations) calls.insert(operation->call);
    if (calls.size() <= kMaps * for_each_search) continue;
    fail(fmt::format(
        "the host made {} launches and copies for {} searches, and {} for each are allowed: the "
        "loop must run on the GPU",
        calls.size(), kMaps, for_each_search));
  }
}

// A trace has a launch's call but not its attributes, so cudaLaunchKernelEx is taken on trust.
bool may_run_all_blocks_at_once(const Sample& sample, const overlap::Operation& kernel) {
  const std::string& call = sample.trace->names[sample.trace->calls[kernel.call].name];
  return !call.ends_with("LaunchKernel") ||
         std::cmp_equal(kernel.launch.cluster_blocks, kernel.launch.blocks);
}

// The kernel that runs the rounds is the longest.
void expect_grid_wide_loops(const Sample& sample) {
  Operations kernels = sample.kernels();
  if (kernels.size() < kMaps || std::ranges::any_of(kernels, &overlap::Operation::in_graph)) {
    fail("this part asks for one kernel that runs all of a search's rounds, and for no graph");
  }
  std::ranges::sort(kernels, std::greater{}, [](const auto* kernel) { return span_ms({kernel}); });
  if (const auto blocks = kernels[0]->launch.blocks; blocks < kBlocks) {
    fail(fmt::format("the kernel that runs the rounds must have at least {} blocks, and it has {}",
                     kBlocks, blocks));
  }
  if (!may_run_all_blocks_at_once(sample, *kernels[0])) {
    fail(
        "the kernel that runs the rounds needs a cooperative launch: in an ordinary one its blocks "
        "need not run at once, so a barrier between them may never open");
  }
}

// The first map needs about a quarter of the second's rounds.
double share_of_longer_search(const Sample& sample) {
  std::vector<double> times;
  for (const overlap::Operation* kernel : sample.kernels()) times.push_back(span_ms({kernel}));
  std::ranges::sort(times, std::greater{});
  return times.at(1) / times.at(0);
}

double error_of(double predicted_us, double measured_ms) {
  return std::isfinite(predicted_us) ? std::abs(predicted_us / (1000 * measured_ms) - 1) : 1;
}

}  // namespace

TEST(predict, prediction) {
  const auto predictions = output<double>("predictions");
  std::size_t right = 0;
  std::vector<double> worst_errors;  // Of each sample of the cases, negated for reaches().
  for (std::size_t i = 0; i < std::size(kCaseNames); ++i) {
    const double predicted_us = predictions.at(i);
    if (error_of(predicted_us, median(kCaseNames[i])) <= kPredictionTolerance) ++right;
    const std::vector<Sample> runs = samples(kCaseNames[i]);
    worst_errors.resize(runs.size());
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const double error = error_of(predicted_us, host_ms(runs[run]));
      worst_errors[run] = std::min(worst_errors[run], -error);
    }
  }
  // A miss that noise or a busy GPU could explain brings more samples. The cases are not shown, as
  // that would leave nothing to predict.
  expect(right == std::size(kCaseNames) || reaches(worst_errors, -kPredictionTolerance),
         fmt::format("{} of the {} searches took within {:.0f}% of your prediction", right,
                     std::size(kCaseNames), 100 * kPredictionTolerance));
}

TEST(batches, values) {
  expect_times_by_given_sweeps(expected_answer(seed()));
  expect_roads_searched();
}

TEST(batches, ordering) { expect_no_ordering_errors(); }
TEST(batches, speed) { expect_gain(); }

TEST(persistent, values) { expect_times(expected_answer(seed())); }
TEST(persistent, ordering) { expect_no_ordering_errors(); }

TEST(persistent, speed) {
  expect_at_most_launches(4);
  for (const Sample& sample : samples("learner")) expect_grid_wide_loops(sample);
  // One that stops too soon is told so by `values`.
  if (output<unsigned>("times") == expected_answer(seed()).times &&
      median("learner", share_of_longer_search) > 0.7) {
    fail(
        "the easy map took nearly as long as the hard one: a search must stop once it has settled");
  }
  expect_gain();
}

TEST(graph, values) {
  const Answer answer = expected_answer(seed());
  expect_times_by_given_sweeps(answer);
  expect_values<std::uint32_t>("refilled_arrays", kCells,
                               [&](std::size_t i) { return answer.times[i]; });
  expect_all_released("searcher");
}

TEST(graph, ordering) { expect_no_ordering_errors(); }

TEST(graph, speed) {
  for (const Sample& sample : samples("learner")) {
    // The harness itself waits once, at the end.
    if (const int waits = sample.host_waits() - 1; waits > 0) {
      fail(fmt::format("queue_search made {} waits or blocking copies, and must only queue work",
                       waits));
    }
  }
  expect_at_most_launches(8);
  expect_gain(host_ms, kLeastGraphGain);
}
