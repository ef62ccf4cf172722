// Work that was issued in good time, and that the device kept apart.

#include "analysis/matchers.hpp"

namespace overlap {
namespace {

constexpr Transfer kUpload{64 << 20, MemoryKind::pinned, MemoryKind::device};
constexpr Transfer kDownload{64 << 20, MemoryKind::device, MemoryKind::pinned};

/// Two kernels of 3 ms in two streams, which ran in turn.
Script kernels_in_turn(std::uint64_t blocks) {
  Script script;
  script.launch(10, script.stream(), {0, 3 * kMs}, "plain").launch.blocks = blocks;
  script.launch(11, script.stream(), {3 * kMs, 6 * kMs}, "tiled").launch.blocks = blocks;
  return script;
}

TEST(Carveout, GivesBothSplits) {
  Script script = kernels_in_turn(132);
  script.trace.operations[1].launch.dynamic_shared_bytes = 32 * 1024;
  const Finding finding =
      expect_only(script.findings(Severity::note), Cause::carveout, {11, 10}, 3);
  expect_mentions(finding.message, "228 KiB");
  expect_mentions(finding.message, "`plain` (line 10) had set 32 KiB");
  expect_mentions(finding.fix, "launch `tiled` first");
}

/// The cure when `plain` prefers 43%, which is 100 KiB, and `tiled` needs so much a block.
std::string cure_beside_preference(int tiled_kibibytes) {
  Script script = kernels_in_turn(132);
  script.trace.operations[0].launch.carveout_preference = 43;
  script.trace.operations[1].launch.dynamic_shared_bytes = tiled_kibibytes * 1024;
  return expect_only(script.findings(Severity::note), Cause::carveout, {11, 10}, 3).fix;
}

TEST(Carveout, KeepsTheResidentsPreferenceWhereABlockFitsInIt) {
  const std::string cure = cure_beside_preference(64);
  expect_mentions(cure, "Give `tiled` the carveout preference that `plain` has (43%)");
  EXPECT_EQ(cure.find("100"), std::string::npos) << cure;
}

TEST(Carveout, SaysWhatGivingUpAPreferenceCosts) {
  const std::string cure = cure_beside_preference(128);
  expect_mentions(cure, "to 100%");
  expect_mentions(cure, "takes L1 cache from `plain`, which prefers 43%");
}

TEST(Carveout, AsksForSmallerBlocksWhereOneOutgrowsAPreferenceThatBothHave) {
  Script script = kernels_in_turn(132);
  for (Operation& kernel : script.trace.operations) kernel.launch.carveout_preference = 43;
  script.trace.operations[1].launch.dynamic_shared_bytes = 100 * 1024;
  const Finding finding =
      expect_only(script.findings(Severity::note), Cause::carveout, {11, 10}, 3);
  expect_mentions(finding.message, "one block takes 101 KiB");
  EXPECT_TRUE(finding.fix.starts_with("Use less shared memory in each block of `tiled`"))
      << finding.fix;
}

TEST(NoRoom, NamesTheResourceThatRanOut) {
  Script script = kernels_in_turn(132 * 8);
  expect_mentions(expect_only(script.findings(Severity::note), Cause::no_room, {11, 10}, 3).message,
                  "threads to spare");
  script = kernels_in_turn(132 * 2);
  for (Kernel& kernel : script.trace.kernels) kernel.registers_per_thread = 128;
  expect_mentions(expect_only(script.findings(Severity::note), Cause::no_room, {11, 10}, 3).message,
                  "registers to spare");
}

TEST(NoRoom, IsFoundWhenOnlySomeBlocksWaited) {
  Script script = kernels_in_turn(132 * 6);
  script.trace.operations[1].start = 5 * kUs;
  expect_mentions(expect_only(script.findings(Severity::note), Cause::no_room, {11, 10}, 3).message,
                  "264 of its 792");
}

TEST(NoRoom, SaysThatNoBlockFittedOnlyIfNoneRan) {
  Script script = kernels_in_turn(132 * 8);
  const auto message = [&] {
    return expect_only(script.findings(Severity::note), Cause::no_room, {11, 10}, 3).message;
  };
  expect_mentions(message(), "none of its blocks");
  script.trace.operations[1].start = 5 * kUs;
  expect_mentions(message(), "hardly any of its blocks");
}

TEST(UnexplainedDelay, IsNotBlamedOnAnything) {
  expect_none(kernels_in_turn(1).findings(Severity::note));
}

TEST(QueueLimit, NamesTheWorkAheadInTheQueue) {
  Script script;
  const Index first = script.stream();
  script.launch(10, first, {0, 2 * kMs}).queue = 0;
  script.launch(11, first, {2 * kMs, 3 * kMs}).queue = 0;
  script.launch(12, script.stream(), {2 * kMs, 5 * kMs}).queue = 0;
  expect_only(script.findings(), Cause::queue_limit, {12, 11}, 2);
}

TEST(SeparateContexts, IsFoundAlthoughTheKernelsLookOverlapped) {
  Script script(false);
  script.trace.contexts.push_back({.sm_count = 132});
  script.launch(10, script.stream(), {0, 20 * kMs});
  script.launch(11, script.stream(StreamKind::non_blocking, 1), {0, 20 * kMs});
  expect_only(script.findings(), Cause::separate_contexts, {11, 10}, 10);
  script.trace.contexts[1] = {.sm_count = 8, .parent = 0};
  expect_none(script.findings());
}

TEST(CopyEngine, HasNoLossWhereTheLinkIsTheLimit) {
  Script script;
  script.copy(10, script.stream(), {0, kMs}, kUpload);
  script.copy(11, script.stream(), {kMs, 2 * kMs}, kUpload);
  expect_only(script.findings(Severity::note), Cause::copy_engine, {11, 10});
  expect_mentions(analyse(script.trace).headroom.answer, "No. The copies alone");
}

TEST(CopyEngine, ServesBothDirectionsOnAGpuWithOne) {
  Script script;
  script.trace.device().copy_engines = 1;
  script.copy(10, script.stream(), {0, kMs}, kUpload);
  script.copy(11, script.stream(), {kMs, 2 * kMs}, kDownload);
  expect_mentions(
      expect_only(script.findings(Severity::note), Cause::copy_engine, {11, 10}).message,
      "one copy engine");
}

TEST(SameStream, IsOnlyForIndependentWork) {
  Script script = kernels_in_turn(1);
  script.trace.operations[1].stream = script.trace.calls[1].stream = 1;
  expect_only(script.findings(Severity::note), Cause::same_stream, {11, 10}, 3);
  script.trace.operations[1].conflicts = {0};
  expect_none(script.findings(Severity::note));
}

TEST(SameStream, DoesNotBlameAKernelThatStartedEarly) {
  for (const bool is_dependent : {true, false}) {
    Script script;
    const Index stream = script.stream();
    for (Index layer = 0; layer < 8; ++layer) {
      Operation& kernel = script.launch(10, stream, {(layer + 1) * 10 * kUs, (layer + 3) * kMs});
      if (!is_dependent) kernel.end = 3 * kMs + kernel.start;
      if (is_dependent && layer > 0) kernel.conflicts = {layer - 1};
    }
    expect_none(script.findings(Severity::note));
  }
}

TEST(SameStream, LooksPastTinyOperationsToTheSlowOne) {
  constexpr Transfer kWord{4, MemoryKind::pinned, MemoryKind::device};
  Script script;
  const Index stream = script.stream();
  script.launch(10, stream, {0, 3 * kMs});
  script.copy(11, stream, {3 * kMs, 3 * kMs + kUs}, kWord).conflicts = {0};
  script.copy(12, stream, {3 * kMs + kUs, 3 * kMs + 2 * kUs}, kWord);
  script.launch(13, stream, {3 * kMs + 2 * kUs, 6 * kMs}).conflicts = {2};
  expect_only(script.findings(Severity::note), Cause::same_stream, {12, 10}, 3);
}

TEST(SameStream, SaysWhenEveryHandleIsTheDefaultStream) {
  constexpr Transfer kUp{64 << 20, MemoryKind::pinned, MemoryKind::device};
  Script script;
  for (Index chunk = 0; chunk < 4; ++chunk) {
    const Nanoseconds start = kMs * 2 * chunk;
    script.copy(10, Script::kLegacy, {start, start + kMs}, kUp);
    script.launch(11, Script::kLegacy, {start + kMs, start + 2 * kMs}).conflicts = {2 * chunk};
  }
  const std::vector<Finding> findings = script.findings(Severity::note);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].cause, Cause::same_stream);
  EXPECT_NE(findings[0].message.find("is the default stream"), std::string::npos);
}

TEST(SameStream, SeesThatArithmeticFitsBesideWaiting) {
  Script script;
  const Index stream = script.stream();
  script.launch(10, stream, {0, 3 * kMs}, "walk").launch.blocks = 132;
  Launch& crunch = script.launch(11, stream, {3 * kMs, 6 * kMs}, "crunch").launch;
  crunch.blocks = 132 * 8;
  crunch.issue_demand = 132 * 3 * kMs;
  expect_only(script.findings(Severity::note), Cause::same_stream, {11, 10}, 3);
}

TEST(LaunchBound, IsOnlyForAGpuThatWaitsForTheHost) {
  for (const Nanoseconds duration : {kUs / 2, 30 * kUs}) {
    Script script;
    const Index stream = script.stream();
    const Nanoseconds period = std::max(duration, 2 * kUs) + 200;
    for (Index step = 0; step < 500; ++step) {
      const Nanoseconds start = 4 * kUs + step * period;
      Operation& kernel = script.launch(10, stream, {start, start + duration});
      if (step > 0) kernel.conflicts = {step - 1};
      script.pause_until((step + 1) * (2 * kUs + 200));
    }
    if (duration > kUs) {
      expect_none(script.findings(Severity::note));
    } else {
      expect_only(script.findings(Severity::note), Cause::launch_bound, {10}, 0.4);
    }
  }
}

TEST(Headroom, SaysThatTheGpuIsFull) {
  const Headroom headroom = analyse(kernels_in_turn(132 * 8).trace).headroom;
  EXPECT_TRUE(headroom.gpu_is_full);
  expect_mentions(headroom.answer, "already full");
  EXPECT_NEAR(headroom.least_ms, 6, 0.01);
  EXPECT_NEAR(headroom.sm_unused, 0, 0.01);
  ASSERT_EQ(headroom.kernels.size(), 2U);
  EXPECT_EQ(headroom.kernels[0].blocks_per_sm, 8);
  EXPECT_EQ(headroom.kernels[0].limit, "threads");
  EXPECT_DOUBLE_EQ(headroom.kernels[0].occupancy, 1);
  EXPECT_DOUBLE_EQ(headroom.kernels[0].waves, 1);
}

TEST(Headroom, SaysWhatPinningWouldSave) {
  Script script;
  script.trace.device().link_bytes_per_us = 32 << 10;
  script.copy(10, Script::kLegacy, {0, 8 * kMs}, {64 << 20, MemoryKind::pageable});
  expect_mentions(analyse(script.trace).headroom.answer, "would take about 2.05 ms");
}

TEST(Headroom, GivesTheLeastTimeOfIndependentWork) {
  const Headroom headroom = analyse(kernels_in_turn(132 * 2).trace).headroom;
  EXPECT_FALSE(headroom.gpu_is_full);
  EXPECT_NEAR(headroom.least_ms, 3, 0.01);
  EXPECT_NEAR(headroom.sm_unused, 0.75, 0.01);
}

TEST(Headroom, SuggestsChunksForAChainOfCopiesAndAKernel) {
  Script script;
  script.copy(10, Script::kLegacy, {0, kMs}, kUpload);
  script.launch(11, Script::kLegacy, {kMs, 3 * kMs}).conflicts = {0};
  script.copy(12, Script::kLegacy, {3 * kMs, 4 * kMs}, kDownload).conflicts = {1};
  const Headroom headroom = analyse(script.trace).headroom;
  EXPECT_NEAR(headroom.least_ms, 4, 0.01);
  EXPECT_NEAR(headroom.sm_idle, 0.5, 0.01);
  EXPECT_NEAR(headroom.copy_idle, 0.5, 0.01);
  expect_mentions(headroom.answer, "chunks");
}

}  // namespace
}  // namespace overlap
