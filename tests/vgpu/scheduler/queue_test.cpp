#include <gtest/gtest.h>

#include "rig.hpp"

namespace overlap::vgpu {
namespace {

TEST(Queues, ATaskWaitsForItsIssueAndItsPredecessors) {
  Rig rig;
  const auto first = rig.issue(0, holding(kMillisecond));
  auto follower = holding(kMillisecond);
  follower.after = {first};
  const auto second = rig.issue(1, std::move(follower));
  rig.clock = 5 * kMillisecond;
  const auto late = rig.issue(1, holding(kMillisecond));
  rig.finish_ms();
  EXPECT_NEAR(rig.start_ms(second), 1, 0.05);
  EXPECT_NEAR(rig.start_ms(late), 5, 0.05);
  EXPECT_TRUE(rig.scheduler.is_idle());
}

TEST(Queues, AWaitingKernelHoldsUpItsQueueUnlessInAGraph) {
  for (const bool in_graph : {false, true}) {
    Rig rig;
    for (Index i = 0; i < 32; ++i) {
      auto task = holding(kMillisecond);
      task.in_graph = in_graph;
      rig.issue(i / 2, std::move(task));
    }
    EXPECT_NEAR(rig.finish_ms(), in_graph ? 2.05 : 3.05, 0.1);
  }
}

TEST(Queues, ANewStreamAvoidsTheQueueOfALongChain) {
  Rig rig;
  for (int i = 0; i < 3; ++i) rig.issue(0, holding(kMillisecond));
  for (Index stream = 1; stream <= 8; ++stream) rig.issue(stream, holding(kMillisecond));
  rig.finish_ms();
  EXPECT_LT(rig.start_ms(rig.last[8]), 0.1);
}

TEST(Queues, OnlyAnEventThatIsTimedHoldsUpItsQueue) {
  auto profile = load_profile(profile_path("h100"));
  profile.device.hardware_queues = 1;
  for (const auto& [kind, ms] : {std::pair{TaskKind::timed_event, 2}, {TaskKind::marker, 1}}) {
    Rig rig(profile);
    rig.issue(0, holding(kMillisecond));
    rig.issue(0, {.kind = kind});
    rig.issue(1, holding(kMillisecond));
    EXPECT_NEAR(rig.finish_ms(), ms, 0.05);
  }
}

TEST(Queues, OnlySoManyGridsAreResident) {
  Rig rig;
  for (Index stream = 0; stream < 129; ++stream) rig.issue(stream, holding(kMillisecond));
  rig.finish_ms();
  EXPECT_LT(rig.start_ms(127), 0.5);
  EXPECT_GT(rig.start_ms(128), 1);
}

TEST(Queues, HostFunctionsRunOneAtATime) {
  Rig rig;
  std::vector<TaskId> started;
  for (const Index stream : {0, 1}) {
    rig.issue(stream, {.kind = TaskKind::host_function, .on_start = [&](const TaskReport& report) {
                         started.push_back(report.id);
                       }});
  }
  rig.finish_ms();
  ASSERT_EQ(started, std::vector<TaskId>{0});
  rig.scheduler.finish_host_function(0, 5 * kMillisecond);
  EXPECT_EQ(rig.finish_ms(), 5);
  EXPECT_EQ(started, (std::vector<TaskId>{0, 1}));
}

TEST(Queues, ALongChainOfMarkersNeedsNoDeepStack) {
  Rig rig;
  rig.issue(0, holding(1000 * kMillisecond));
  for (int i = 0; i < 100'000; ++i) rig.issue(0, {});
  EXPECT_NEAR(rig.finish_ms(), 1000, 1);
  EXPECT_TRUE(rig.scheduler.is_idle());
}

}  // namespace
}  // namespace overlap::vgpu
