#include <gtest/gtest.h>

#include "rig.hpp"

namespace overlap::vgpu {
namespace {

double copies_ms(const char* profile, std::initializer_list<TaskKind> kinds) {
  Rig rig(load_profile(profile_path(profile)));
  Index stream = 0;
  for (const auto kind : kinds) rig.issue(stream++, moving(kind, 64 * kMiB));
  return rig.finish_ms();
}

TEST(Copies, OneDirectionIsSerialAndTwoShareTheLink) {
  const double one = copies_ms("h100", {TaskKind::upload});
  EXPECT_NEAR(copies_ms("h100", {TaskKind::upload, TaskKind::upload}) / one, 2, 0.02);
  EXPECT_NEAR(copies_ms("h100", {TaskKind::upload, TaskKind::download}) / one, 1.54, 0.05);
}

TEST(Copies, OneEngineServesBothDirectionsInTurn) {
  EXPECT_NEAR(copies_ms("windows", {TaskKind::upload, TaskKind::download}) /
                  copies_ms("windows", {TaskKind::upload}),
              2, 0.03);
}

double pipeline_ms(const char* profile, bool depth_first) {
  Rig rig(load_profile(profile_path(profile)));
  const std::uint64_t bytes = rig.profile.link.upload * kMillisecond;
  for (Index i = 0; i < 12; ++i) {
    const Index stream = depth_first ? i / 3 : i % 4;
    const Index stage = depth_first ? i % 3 : i / 4;
    rig.issue(stream, stage == 1
                          ? holding(kMillisecond)
                          : moving(stage == 0 ? TaskKind::upload : TaskKind::download, bytes));
  }
  return rig.finish_ms();
}

TEST(Copies, IssueOrderMattersOnlyWithOneEngine) {
  EXPECT_NEAR(pipeline_ms("windows", true), 12, 0.2);
  EXPECT_NEAR(pipeline_ms("windows", false), 8, 0.2);
  EXPECT_NEAR(pipeline_ms("h100", true), pipeline_ms("h100", false), 0.1);
}

TEST(Copies, WithinTheDeviceTakeTheH100sTimes) {
  for (const auto& [kind, ms] : {std::pair{TaskKind::device_copy, 0.722}, {TaskKind::set, 0.338}}) {
    Rig rig;
    rig.issue(0, moving(kind, 1024 * kMiB));
    EXPECT_NEAR(rig.finish_ms(), ms, 0.05 * ms);
  }
}

TEST(Copies, WithinTheDeviceNeedRoomOnTheSms) {
  Rig rig;
  rig.issue(0, holding(kMillisecond, 264, {1024}));
  const auto tiny_set = rig.issue(1, moving(TaskKind::set, 4 * kKiB));
  const auto upload = rig.issue(2, moving(TaskKind::upload, kMiB));
  const auto set = rig.issue(3, moving(TaskKind::set, kMiB));
  const auto copy = rig.issue(4, moving(TaskKind::device_copy, kKiB));
  rig.finish_ms();
  EXPECT_LT(std::max(rig.end_ms(tiny_set), rig.end_ms(upload)), 0.1);
  EXPECT_GT(std::min(rig.start_ms(set), rig.start_ms(copy)), 1);
}

TEST(Copies, AKernelsReadsOfHostMemoryShareTheLink) {
  Rig rig;
  rig.issue(0, moving(TaskKind::upload, 64 * kMiB));
  rig.issue(1, working({.host_read_bytes = 64 * kMiB}));
  EXPECT_NEAR(rig.finish_ms() / copies_ms("h100", {TaskKind::upload}), 2, 0.02);
}

}  // namespace
}  // namespace overlap::vgpu
