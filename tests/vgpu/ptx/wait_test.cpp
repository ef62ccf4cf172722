#include "vgpu/ptx/behaviours.hpp"

namespace overlap::ptx {
namespace {

using Waits = Behaviours;
constexpr std::uint64_t kDelay = 20'000'000;

TEST_F(Waits, OnAClockAreSkippedToTheirEnd) {
  for (const char* kernel :
       {"spin_on_timer", "nap_on_timer", "spin_on_cycles", "one_thread_spins"}) {
    ASSERT_EQ(run(kernel, {1}, {1024}, kDelay), Status::finished) << kernel;
    EXPECT_GE(now, kDelay) << kernel;
    EXPECT_LE(now, kDelay + 1000) << kernel;
    EXPECT_LE(steps, 8) << kernel;
  }
}

TEST_F(Waits, ThatWorkUntilATimeAreChargedInFull) {
  ASSERT_EQ(run("work_until_timer", {1}, {64}, 10 * kDelay), Status::finished);
  EXPECT_GE(now, 10 * kDelay);
  EXPECT_LE(now, 10 * kDelay * 1.01);
  EXPECT_LE(steps, 3000);
}

TEST_F(Waits, ThatCannotBeSkippedStillEndOnTime) {
  ASSERT_EQ(run("spin_through_calls", {1}, {64}, std::uint64_t{100'000}), Status::finished);
  EXPECT_NEAR(now, 100'000, 500);
}

TEST_F(Waits, DoNotCutShortWorkThatHasATimeLimit) {
  constexpr int kSteps = 100'000;
  auto* result = allocate<unsigned>(1);
  run("work_with_time_limit", {1}, {1}, result, kSteps);
  unsigned expected = 1;
  for (int step = 0; step < kSteps; ++step) expected = expected * 3 + 1;
  EXPECT_EQ(*result, expected);
}

TEST_F(Waits, OfCountedSleepsAddUp) {
  run("count_naps", {1}, {32}, kDelay);
  EXPECT_NEAR(now, kDelay, kDelay * 0.01);
  EXPECT_LE(steps, 50);
}

TEST_F(Waits, OfEachBlockAreItsOwn) {
  run("spin_on_timer", {1000}, {128}, std::uint64_t{50'000});
  EXPECT_NEAR(now, 1000 * 50'000, 1000 * 100);
}

TEST_F(Waits, OnAFlagLastUntilItChanges) {
  auto* flag = allocate<int>(1);
  auto* polls = allocate<std::uint64_t>(1);
  ASSERT_EQ(run("wait_for_flag", {1}, {64}, flag, polls), Status::waiting);
  EXPECT_FALSE(block->woken());
  EXPECT_TRUE(is_marked(block->waiting_at(), "poll"));

  now = 1'000'000;
  *flag = 1;
  EXPECT_TRUE(block->woken());
  EXPECT_EQ(run_block(), Status::finished);
  // The loop has counted as if it had spun, at some hundreds of nanoseconds a poll.
  EXPECT_GT(*polls, 1000);
  EXPECT_LT(*polls, 10'000);
}

TEST_F(Waits, OnAFlagEndAtTheirTimeLimit) {
  EXPECT_EQ(run("wait_with_time_limit", {1}, {32}, allocate<int>(1), kDelay), Status::finished);
  EXPECT_NEAR(now, kDelay, 3000);
  EXPECT_LE(steps, 40);
}

TEST_F(Waits, OnAFlagEndAtExactlyTheirCount) {
  auto* polls = allocate<int>(1);
  run("wait_with_count_limit", {1}, {32}, allocate<int>(1), polls, 1'000'000'007);
  EXPECT_EQ(*polls, 1'000'000'007);
  EXPECT_LE(steps, 10);
}

TEST_F(Waits, ThatSeldomCheckTheirLimitStillMeetIt) {
  const std::uint64_t limit = 1'000'000;
  EXPECT_EQ(run("wait_checking_now_and_then", {1}, {1}, allocate<int>(1), limit), Status::finished);
  EXPECT_NEAR(now, limit, 50'000);
}

TEST_F(Waits, MayHoldBarriers) {
  auto* flag = allocate<int>(1);
  ASSERT_EQ(run("wait_together", {1}, {256}, flag), Status::waiting);
  *flag = 1;
  EXPECT_EQ(run_block(), Status::finished);
}

TEST_F(Waits, SeeASignalOnlyAfterTheWorkBeforeIt) {
  auto* flag = allocate<int>(1);
  launch("work_then_signal", {1}, {1}, flag, 10'000);
  EXPECT_EQ(step().status, Status::paused);
  EXPECT_EQ(*flag, 0);
  EXPECT_EQ(step().status, Status::finished);
  EXPECT_NE(*flag, 0);
}

TEST_F(Waits, ThatNothingCanEndAreFaults) {
  for (const char* kernel : {"endless_loop", "mismatched_barriers", "wait_on_own_shared_memory"}) {
    ASSERT_EQ(run(kernel, {1}, {64}), Status::faulted) << kernel;
    EXPECT_EQ(block->fault().cause, FaultCause::endless) << kernel;
  }
  EXPECT_TRUE(is_marked(block->fault().source, "own flag"));
}

}  // namespace
}  // namespace overlap::ptx
