#include "judge/jobs.hpp"
#include "reference.hpp"

using namespace overlap::judge;

TEST(queues, values) {
  expect_given_work("slow_step", std::size_t{kChains} * kChainSteps, kChainStepMs);
  expect_values<std::uint32_t>("words", std::size_t{kChains} * kThreads,
                               [](std::size_t i) { return expected_chain_word(seed(), i); });
}

TEST(queues, ordering) { expect_no_ordering_errors(); }
TEST(queues, speed) { expect_gain(); }

TEST(graph, values) {
  const auto state = output<std::uint32_t>("words");
  const std::uint32_t counted =
      state.at(kStateWords - 1) - labkit::random_bits(seed(), kStateWords - 1);
  if (counted < kFrames) {
    fail(fmt::format("count_frame ran in {} of {} frames: is its launch part of every frame?",
                     counted, kFrames));
  }
  expect_values<std::uint32_t>("words", kStateWords,
                               [](std::size_t i) { return expected_state_word(seed(), i); });
}

TEST(graph, ordering) { expect_no_ordering_errors(); }
TEST(graph, speed) { expect_gain(); }
