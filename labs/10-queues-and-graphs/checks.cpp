#include "judge/jobs.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

// A launch that escapes a capture runs once, in set_up, and so is missing from the frames.
void expect_in_every_frame(const char* kernel, std::size_t per_frame) {
  for (const Sample& sample : samples("learner")) {
    const std::size_t ran = sample.kernels(kernel).size();
    if (ran == kFrames * per_frame) continue;
    fail(fmt::format(
        "the given kernel {} ran {} times in {} frames, not {}: is each of its launches "
        "part of every frame?",
        kernel, ran, kFrames, kFrames * per_frame));
  }
}

}  // namespace

TEST(queues, values) {
  expect_given_work("slow_step", std::size_t{kChains} * kChainSteps, kChainStepMs);
  expect_values<std::uint32_t>("words", std::size_t{kChains} * kThreads,
                               [](std::size_t i) { return expected_chain_word(seed(), i); });
}

TEST(queues, ordering) { expect_no_ordering_errors(); }
TEST(queues, speed) { expect_gain(); }

TEST(graph, values) {
  expect_in_every_frame("exchange", 1);
  expect_in_every_frame("tiny_step", std::size_t{2} * kFrameSteps);
  expect_in_every_frame("count_frame", 1);
  expect_values<std::uint32_t>("words", kStateWords,
                               [](std::size_t i) { return expected_state_word(seed(), i); });
}

TEST(graph, ordering) { expect_no_ordering_errors(); }
TEST(graph, speed) { expect_gain(); }
