#include "judge/jobs.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

void expect_steps(int steps) {
  expect_given_work("slow_step", kJobs, kKernelMs);
  expect_not_in_place("slow_step");
  expect_not_in_place("quick_step");
  expect_no_leak();
  expect_values<std::uint32_t>("words", std::size_t{kJobs} * kThreads,
                               [=](std::size_t i) { return expected_word(seed(), i, steps); });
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

}  // namespace

TEST(predict, prediction) {
  const auto predictions = output<unsigned char>("predictions");
  const auto in_words = [](bool in_turn) { return in_turn ? "in turn" : "together"; };
  std::string table = fmt::format("{:<17}{:<11}{}\n", "call between", "predicted", "kernels ran");
  int right = 0;
  for (int i = 0; i < kCalls; ++i) {
    const bool predicted = predictions.at(i) != 0;
    const bool seen = ran_in_turn(kCallNames[i]);
    right += predicted == seen ? 1 : 0;
    table += fmt::format("{:<17}{:<11}{}\n", kCallNames[i], in_words(predicted), in_words(seen));
  }
  illustrate(table);
  expect(right == kCalls, fmt::format("{} of {} calls predicted rightly", right, kCalls));
}

TEST(download, values) { expect_steps(1); }
TEST(download, ordering) { expect_no_ordering_errors(); }
TEST(download, overlap) { expect_each_beside_the_last("slow_step"); }
TEST(download, speed) { expect_gain(); }

TEST(scratch, values) { expect_steps(2); }
TEST(scratch, ordering) { expect_no_ordering_errors(); }
TEST(scratch, overlap) { expect_each_beside_the_last("slow_step"); }
TEST(scratch, speed) { expect_gain(); }

TEST(thrust, values) { expect_steps(2); }
TEST(thrust, ordering) { expect_no_ordering_errors(); }
TEST(thrust, overlap) { expect_each_beside_the_last("slow_step"); }
TEST(thrust, speed) { expect_gain(); }
