#include <gtest/gtest.h>

#include "rig.hpp"

namespace overlap::vgpu {
namespace {

constexpr Nanoseconds kHold = 2 * kMillisecond;

TEST(Placement, SpreadsAGridOverIdleSms) {
  Rig rig;
  const auto id = rig.issue(0, holding(kHold, 100, {256}));
  rig.finish_ms();
  EXPECT_EQ(rig.sms_of(id).size(), 100U);
}

TEST(Placement, EachResourceLimitsAnSm) {
  const std::pair<BlockShape, int> blocks_per_sm[] = {
      {{1024}, 2}, {{32}, 32}, {{256, 128}, 2}, {{64, 0, 70 * kKiB}, 3}};
  for (const auto& [shape, fit] : blocks_per_sm) {
    for (const int extra : {0, 1}) {
      Rig rig;
      rig.issue(0, holding(kHold, 132, shape));
      rig.issue(1, holding(kHold, 132 * (fit - 1) + extra, shape));
      EXPECT_NEAR(rig.finish_ms(), 2 + 2 * extra, 0.05) << fit;
    }
  }
}

TEST(Placement, NothingOvertakesAGridThatDoesNotFit) {
  Rig rig;
  rig.issue(0, holding(kHold, 264, {768}));
  rig.issue(1, holding(kHold, 1, {1024}));
  const auto small = rig.issue(2, holding(kHold));
  rig.finish_ms();
  EXPECT_GT(rig.start_ms(small), 2);
}

TEST(Placement, PriorityOvertakesButDoesNotEvict) {
  Rig rig;
  rig.issue(0, holding(kMillisecond, 4 * 264, {1024}));
  const auto urgent = rig.issue(1, holding(kMicrosecond), -1);
  rig.finish_ms();
  EXPECT_NEAR(rig.start_ms(urgent), 1, 0.05);
}

TEST(Placement, ABusySmKeepsItsCarveout) {
  Rig rig;
  const auto plain = rig.issue(0, holding(kHold, 132, {256}));
  const auto tiled = rig.issue(1, holding(kHold, 132, {256, 0, 32 * kKiB}));
  rig.finish_ms();
  EXPECT_GT(rig.start_ms(tiled), 2);
  EXPECT_LT(rig.reports[plain].carveout_bytes, 64 * kKiB);
  EXPECT_EQ(rig.reports[tiled].carveout_bytes, 228 * kKiB);
}

TEST(Placement, AGreenContextConfinesItsWorkAndBlocksNoOther) {
  Rig rig;
  const auto left = rig.scheduler.add_partition(rig.context, {0, 1, 2, 3});
  const auto right = rig.scheduler.add_partition(rig.context, {4, 5});
  const auto bulk = rig.issue_in(left, 0, holding(kMillisecond, 32, {1024}));
  const auto quick = rig.issue_in(right, 1, holding(kMicrosecond, 2));
  EXPECT_NEAR(rig.finish_ms(), 4, 0.05);
  EXPECT_LT(rig.end_ms(quick), 0.05);
  EXPECT_EQ(rig.sms_of(bulk), (std::set{0, 1, 2, 3}));
  EXPECT_EQ(rig.sms_of(quick), (std::set{4, 5}));
}

TEST(Placement, ResidenciesMergeAcrossWaves) {
  Rig rig;
  const auto id = rig.issue(0, holding(10 * kMicrosecond, 50 * 264, {1024}));
  rig.finish_ms();
  const auto& report = rig.reports[id];
  ASSERT_EQ(report.residencies.size(), 132U);
  for (const auto& residency : report.residencies) {
    EXPECT_EQ(residency.blocks, 2);
    EXPECT_NEAR(residency.end - residency.start, report.end - report.start, 15 * kMicrosecond);
  }
}

TEST(Placement, RefusesABlockThatFitsNoSm) {
  Rig rig;
  rig.issue(0, holding(kHold, 1, {1024, 128}));
  EXPECT_THROW(rig.finish_ms(), std::runtime_error);
}

TEST(Contexts, TakeTurnsAtWork) {
  const ptx::Work ten_ms{.chain_cycles = 19'800'000};
  Rig rig;
  const auto first = rig.issue(0, working(ten_ms));
  const auto second = rig.issue_in(rig.scheduler.add_context(), 1, working(ten_ms));
  EXPECT_NEAR(rig.finish_ms(), 21, 1);
  EXPECT_LT(rig.start_ms(second), 3);
  EXPECT_GT(rig.end_ms(first), 17);
}

TEST(Contexts, ThatBothWaitForeverComeToRest) {
  const auto wait = [](int, Nanoseconds) { return Stretch{.end = StretchEnd::wait_memory}; };
  Rig rig;
  rig.issue(0, kernel(1, {32}, wait));
  rig.issue_in(rig.scheduler.add_context(), 1, kernel(1, {32}, wait));
  rig.finish_ms();
  EXPECT_EQ(rig.scheduler.waiting_kernels(), (std::vector<TaskId>{0, 1}));
}

}  // namespace
}  // namespace overlap::vgpu
