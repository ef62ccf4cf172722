#include "vgpu/ptx/behaviours.hpp"

namespace overlap::ptx {
namespace {

using WorkDone = Behaviours;

TEST_F(WorkDone, ByArithmeticIsCountedForEachWarpButChainedOnce) {
  constexpr int kSteps = 10'000;
  run("chain_of_fmas", {1}, {256}, allocate<float>(256), 0.5F, kSteps);
  EXPECT_NEAR(last.work.fp32, 8 * kSteps, 0.1 * 8 * kSteps);
  EXPECT_NEAR(last.work.chain_cycles, 4 * kSteps, 0.15 * 4 * kSteps);
}

TEST_F(WorkDone, ByTheSidesOfABranchAddsUpOnlyWithinAWarp) {
  const auto cycles = [&](int first_end) {
    run("either_chain", {1}, {64}, allocate<double>(64), 10'000, first_end);
    return static_cast<double>(last.work.chain_cycles);
  };
  EXPECT_NEAR(cycles(32), std::max(cycles(0), cycles(64)), 200);
  EXPECT_NEAR(cycles(16), cycles(0) + cycles(64), 200);
}

TEST_F(WorkDone, ByOneWarpDoesNotDelayAnotherThatSkippedIt) {
  const auto cycles = [&](int first_end, int second_begin) {
    run("two_chains", {1}, {64}, allocate<float>(64), 10'000, first_end, second_begin);
    return static_cast<double>(last.work.chain_cycles);
  };
  EXPECT_NEAR(cycles(32, 32), cycles(64, 64), 200);
  EXPECT_NEAR(cycles(32, 0), 2 * cycles(64, 64), 200);
}

TEST_F(WorkDone, ByWarpsQueuesAtTheBusiestScheduler) {
  const auto cycles = [&](std::uint32_t warps) {
    run("chain_of_fmas", {1}, {32 * warps}, allocate<float>(1024), 0.5F, 10'000);
    return static_cast<double>(last.work.queued_cycles);
  };
  const double alone = cycles(1);
  EXPECT_EQ(alone, last.work.chain_cycles);
  EXPECT_EQ(cycles(4), alone);
  EXPECT_EQ(cycles(29), cycles(32));
  EXPECT_NEAR(cycles(29) / cycles(28), 8.0 / 7, 0.01);
}

TEST_F(WorkDone, ByMemoryIsCountedInSectors) {
  run("copy_strided", {1}, {256}, allocate<int>(256), allocate<int>(256), 1, 256);
  EXPECT_EQ(last.work.device_bytes, 2 * 256 * 4);
  EXPECT_EQ(last.work.scattered_bytes, 0);
  run("copy_strided", {1}, {256}, allocate<int>(256 * 64), allocate<int>(256), 64, 256);
  EXPECT_EQ(last.work.device_bytes, 256 * 4 + 256 * 32);
  EXPECT_EQ(last.work.scattered_bytes, 256 * 32);
}

TEST_F(WorkDone, ByASecondBlockOnTheSameBytesIsCached) {
  run("gather", {2}, {32}, allocate<int>(64), allocate<int>(1), allocate<int>(64));
  EXPECT_EQ(last.work.device_bytes, 2 * 32 * 4);
  EXPECT_EQ(last.work.l2_bytes, 2 * 32 * 4);  // Only its writes, which count twice.
}

TEST_F(WorkDone, ByAPointerChaseIsAChainOfLoadsOnlyWhileItMisses) {
  constexpr int kSteps = 1000;
  int* next = allocate<int>(kOwnCacheBytes / sizeof(int));
  run("chase", {1}, {1}, next, kSteps);
  EXPECT_LE(last.work.chain_loads, 4);
  for (int step = 0; step < kSteps; ++step) next[64 * step] = 64 * (step + 1);
  run("chase", {1}, {1}, next, kSteps);
  EXPECT_EQ(last.work.chain_loads, kSteps);
}

TEST_F(WorkDone, ByLoadsUnderShortIfsIsOneChainForThemAll) {
  constexpr int kSteps = 200, kChains = 4;
  int* next = allocate<int>(kOwnCacheBytes / sizeof(int));
  for (int cell = 0; cell < kChains * kSteps; ++cell) next[64 * cell] = cell + kChains;
  run("chase_several", {1}, {1}, next, kSteps, kChains);
  EXPECT_EQ(last.work.chain_loads, kSteps);
}

TEST_F(WorkDone, BySharedMemoryCountsBankConflicts) {
  dynamic_shared_bytes = 33 * 32 * 4;
  const auto passes = [&](int stride) {
    run("read_shared_strided", {1}, {32}, allocate<int>(32), stride);
    return last.work.memory;
  };
  EXPECT_EQ(passes(0), passes(1));
  EXPECT_EQ(passes(33), passes(1));
  EXPECT_EQ(passes(32), passes(1) + 31);
}

}  // namespace
}  // namespace overlap::ptx
