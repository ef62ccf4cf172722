#include <fmt/ranges.h>

#include "every_winner.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"
#include "judge/waits.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

int rounds() { return static_cast<int>(number("rounds")); }

void expect_inputs_unchanged() {
  if (const double changed = number("changed_inputs"); changed > 0) {
    fail(fmt::format(
        "{} words of the input were overwritten: it is the caller's, and only to be read",
        changed));
  }
}

void expect_jobs_run() {
  expect_given_work("slow_step", kJobs, 0);
  expect_not_in_place("slow_step");
  expect_not_in_place("quick_step");
  expect_all_released("learner");
  expect_inputs_unchanged();
}

void expect_downloaded_words() {
  expect_jobs_run();
  expect_values<std::uint32_t>(
      "words", std::size_t{kJobs} * kThreads,
      [count = rounds()](std::size_t i) { return expected_word(seed(), i, count, false); });
}

void expect_outputs_of_both_steps() {
  expect_jobs_run();
  for (std::size_t job = 0; job < kJobs && !testing::Test::HasFailure(); ++job) {
    expect_values<std::uint32_t>(kOutputNames[job], kThreads,
                                 [job, count = rounds()](std::size_t i) {
                                   return expected_word(seed(), job * kThreads + i, count, true);
                                 });
  }
}

void expect_no_guess_overlooked() {
  const std::vector<std::uint32_t> starts = starts_for_every_winner(seed());
  const auto found = output<std::uint32_t>("every_winner");
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (found.at(i) == expected_best(starts[i], seed(), kQuickRounds)) continue;
    std::vector<int> guesses(kGenerations);
    Winner winner{.hash = starts[i]};
    for (int& guess : guesses) {
      winner = winner_from(winner.hash, seed(), kQuickRounds);
      guess = winner.guess;
    }
    fail(fmt::format(
        "with other starts, best[{}] was wrong. In that search the least hashes were those of "
        "guesses {}, counted from 0",
        i % kJobs, fmt::join(guesses, ", ")));
  }
}

// What is wrong in step too is for `values` to tell.
void expect_same_out_of_step() {
  const auto in_step = output<std::uint32_t>("every_winner");
  const auto out_of_step = output<std::uint32_t>("best_in_turns");
  if (std::equal(out_of_step.begin(), out_of_step.end(), in_step.begin())) return;
  fail(
      "the results changed when the threads of your kernels did not keep in step, as CUDA allows. "
      "Does a kernel count on the order of atomics, or on __activemask() naming the whole warp?");
}

bool ran_in_turn(const char* call) {
  std::vector<double> shares;
  for (const Sample& sample : samples(call)) {
    const Operations pair = sample.kernels();
    shares.push_back(overlap_share({pair.at(0)}, {pair.at(1)}));
  }
  // A slow call delays the second kernel too, so any real overlap counts.
  return !reaches(shares, 0.05);
}

// The mean number of slow steps that ran at once, as a share of the number of searches.
double share_side_by_side(const Sample& sample) {
  const Operations launches = sample.kernels("slow_step");
  double in_turn_ms = 0;
  for (const overlap::Operation* launch : launches) in_turn_ms += span_ms({launch});
  return launches.empty() ? 0 : in_turn_ms / (kJobs * busy_ms(launches));
}

}  // namespace

TEST(predict, prediction) {
  const auto predictions = output<unsigned char>("predictions");
  int wrong = 0;
  for (int i = 0; i < kCalls; ++i) {
    if ((predictions.at(i) != 0) != ran_in_turn(kCallNames[i])) ++wrong;
  }
  // Naming the calls would leave nothing to predict.
  expect(wrong == 0,
         wrong == 0 ? fmt::format("all {} calls did as you predicted", kCalls)
                    : fmt::format("{} of the {} calls did not do as you predicted", wrong, kCalls));
}

TEST(download, values) { expect_downloaded_words(); }
TEST(download, ordering) { expect_no_ordering_errors(); }
TEST(download, overlap) { expect_each_beside_the_last("slow_step"); }
TEST(download, speed) { expect_gain(); }

TEST(scratch, values) { expect_outputs_of_both_steps(); }
TEST(scratch, ordering) { expect_no_ordering_errors(); }
TEST(scratch, overlap) { expect_each_beside_the_last("slow_step"); }
TEST(scratch, speed) { expect_gain(); }

TEST(thrust, values) { expect_outputs_of_both_steps(); }
TEST(thrust, ordering) { expect_no_ordering_errors(); }
TEST(thrust, overlap) { expect_each_beside_the_last("slow_step"); }
TEST(thrust, speed) { expect_gain(); }

TEST(search, values) {
  expect_given_work("slow_step", std::size_t{kJobs} * kGenerations, 0);
  expect_not_in_place("slow_step");
  expect_all_released("learner");
  expect_inputs_unchanged();
  expect_values<std::uint32_t>("best", kJobs, [count = rounds()](std::size_t i) {
    return expected_best(labkit::random_bits(seed(), i), seed(), count);
  });
  if (!HasFailure()) expect_no_guess_overlooked();
}

TEST(search, ordering) {
  expect_no_ordering_errors();
  if (HasFailure()) return;
  expect_downloads_waited_for();
  expect_same_out_of_step();
}

TEST(search, overlap) {
  expect_share("of the searches were hashing at once, on average", share_side_by_side);
}

TEST(search, speed) { expect_gain(); }
