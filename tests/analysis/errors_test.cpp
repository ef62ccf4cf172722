#include "analysis/diagnosis/rules.hpp"
#include "analysis/matchers.hpp"

namespace overlap {
namespace {

TEST(Errors, FoldFaultsAtTheSameLines) {
  Script script;
  script.launch(10, script.stream(), {0, kMs});
  script.launch(11, script.stream(), {0, kMs});
  const Index first = script.site(10), second = script.site(11);
  script.trace.faults = {{FaultKind::stream_race, "Both write.", 0, {second, first}, {1, 0}},
                         {FaultKind::stream_race, "Both write.", 0, {first, second}, {0, 1}},
                         {FaultKind::unsupported, "No fault of the program.", 0, {first}}};
  const Finding finding =
      expect_only(correctness_findings(script.trace), Cause::stream_race, {11, 10});
  EXPECT_EQ(finding.severity, Severity::error);
  EXPECT_EQ(finding.message, "Both write.");
  EXPECT_EQ(finding.repeats, 2U);
  expect_none(correctness_findings(script.trace, {.start = kMs}));
}

TEST(Errors, AreOneForALineOfTheHostWhateverItMeets) {
  for (const auto& [kind, cause] : {std::pair{FaultKind::host_race, Cause::host_race},
                                    {FaultKind::managed_access, Cause::managed_access}}) {
    Script script;
    script.launch(10, script.stream(), {0, kMs}, "first");
    script.launch(11, script.stream(), {0, kMs}, "second");
    const Index access = script.site(12);
    script.trace.faults = {{kind, "Too soon.", 0, {access, script.site(10)}, {0}},
                           {kind, "Too soon.", 0, {access, script.site(11)}, {1}}};
    const Finding finding = expect_only(correctness_findings(script.trace), cause, {12, 10, 11});
    EXPECT_EQ(finding.message, "Too soon. The same goes for `second`.");
    script.trace.faults.push_back({kind, "Too soon.", 0, {script.site(13)}, {1}});
    EXPECT_EQ(correctness_findings(script.trace).size(), 2U);
  }
}

TEST(Errors, KnowADeadlockThatALoadCloses) {
  Script script;
  script.launch(10, script.stream(), {0, kNever}, "consumer");
  script.launch(11, script.stream(), {kNever, kNever}, "producer");
  script.trace.faults = {{FaultKind::deadlock, "It waits.", 0, {script.site(10)}, {0}}};
  script.trace.loads = {{script.trace.operations[0].call}};
  EXPECT_EQ(expect_only(correctness_findings(script.trace), Cause::deadlock, {10}).message,
            "It waits.");
  script.trace.loads.push_back({script.trace.operations[1].call});
  const Finding finding =
      expect_only(correctness_findings(script.trace), Cause::deadlock, {10, 11});
  expect_mentions(finding.fix, "cudaFuncGetAttributes");
}

TEST(Errors, ShortenKernelNames) {
  Script script;
  script.launch(10, script.stream(), {0, kMs}, "lib::scale<float>");
  script.trace.faults = {
      {FaultKind::host_race, "Kernel `lib::scale<float>` runs.", 0, {script.site(11)}, {0}}};
  const Finding finding =
      expect_only(correctness_findings(script.trace), Cause::host_race, {11, 10});
  EXPECT_EQ(finding.message, "Kernel `scale` runs.");
}

TEST(Errors, SayWhyEvenAPlainCopyCanRace) {
  Script script;
  script.copy(10, Script::kLegacy, {0, kMs}, {1024, MemoryKind::pageable, MemoryKind::device});
  script.launch(11, script.stream(), {0, kMs});
  script.trace.faults = {{FaultKind::stream_race, "It reads.", 0, {script.site(11)}, {1, 0}}};
  EXPECT_EQ(correctness_findings(script.trace).at(0).message.find("may return before"),
            std::string::npos);
  script.trace.calls[script.trace.operations[0].call].kind = CallKind::blocking_copy;
  expect_mentions(correctness_findings(script.trace).at(0).message, "may return before");
  script.trace.operations[0].transfer.from = MemoryKind::device;
  expect_mentions(correctness_findings(script.trace).at(0).message, "does not make the host wait");
}

TEST(Errors, TellTwoRacingCopiesApart) {
  Script script;
  script.copy(10, script.stream(), {0, kMs}, {1024, MemoryKind::device, MemoryKind::pinned});
  script.copy(11, script.stream(), {0, kMs}, {1024, MemoryKind::pinned, MemoryKind::device});
  const std::string call = "`" + script.trace.names[script.trace.calls.back().name] + "`";
  const std::string message = call + " writes memory that " + call + " reads.";
  script.trace.faults = {{FaultKind::stream_race, message, 0, {script.site(11)}, {1, 0}}};
  EXPECT_EQ(correctness_findings(script.trace).at(0).message,
            "The upload of 1 KiB writes memory that the download of 1 KiB reads.");
}

TEST(Errors, LeaveAnUnwrittenReadToARaceWithItsAllocation) {
  Script script;
  const Index stream = script.stream();
  script.copy(10, script.stream(), {kMs, kMs}, {}).kind = OperationKind::allocate;
  script.launch(11, stream, {0, kMs}, "write");
  script.launch(12, stream, {kMs, 2 * kMs}, "read");
  script.trace.faults = {
      {FaultKind::stream_race, "It races.", 0, {script.site(11), script.site(10)}, {1, 0}},
      {FaultKind::uninitialised_read, "It reads.", 0, {script.site(3), script.site(10)}, {2}}};
  expect_only(correctness_findings(script.trace), Cause::stream_race, {11, 10});
  script.trace.faults[1].sites[1] = script.site(9);  // Another allocation.
  EXPECT_EQ(correctness_findings(script.trace).size(), 2U);
}

TEST(Errors, ComeBeforeWarnings) {
  Script script;
  script.launch(10, script.stream(), {0, kMs});
  script.sync_device(11, kMs);
  script.launch(12, script.stream(), {kMs, 2 * kMs}, "other");
  script.trace.faults = {{FaultKind::host_race, "Too soon.", kMs, {script.site(13)}}};
  const std::vector<Finding> findings = script.findings();
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].cause, Cause::host_race);
}

TEST(KernelFaults, ShowBothLinesTheLaunchTheVariableAndACure) {
  for (const auto& [kind, cause] : {std::pair{FaultKind::kernel_race, Cause::kernel_race},
                                    {FaultKind::uninitialised_read, Cause::uninitialised_read},
                                    {FaultKind::divergent_barrier, Cause::divergent_barrier}}) {
    Script script;
    script.launch(10, script.stream(), {0, kMs});
    script.trace.faults = {{.kind = kind,
                            .message = "Threads 0 and 1.",
                            .sites = {script.site(3), script.site(2)},
                            .operations = {0},
                            .variable = "tile"}};
    const Finding finding = expect_only(ordering_errors(script.trace), cause, {3, 2, 10});
    EXPECT_EQ(finding.message, "Threads 0 and 1. The variable is `tile`.");
    script.trace.faults[0].fix = "The producer's cure.";
    EXPECT_EQ(ordering_errors(script.trace).at(0).fix, "The producer's cure.");
  }
}

TEST(KernelFaults, AreOneFindingOfTheGravestSeverityFromEveryLaunch) {
  Script script;
  script.launch(10, script.stream(), {0, kMs});
  script.launch(11, script.stream(), {0, kMs});
  const Index line = script.site(3);
  script.trace.faults = {
      {FaultKind::kernel_race, "Same value.", 0, {line, line}, {0}, Severity::note}};
  expect_only(correctness_findings(script.trace), Cause::kernel_race, {3, 10});
  expect_none(ordering_errors(script.trace));
  script.trace.faults.push_back({FaultKind::kernel_race, "Both write.", 0, {line, line}, {1}});
  const Finding finding =
      expect_only(correctness_findings(script.trace), Cause::kernel_race, {3, 11});
  EXPECT_EQ(finding.severity, Severity::error);
  EXPECT_EQ(finding.repeats, 2U);
}

TEST(Errors, LeaveACheckThatGaveUpToTheGaps) {
  Script script;
  script.launch(10, script.stream(), {0, kMs});
  EXPECT_TRUE(analyse(script.trace).gaps.empty());
  script.trace.faults = {{FaultKind::unjudged, "Too much history."}};
  const Analysis result = analyse(script.trace);
  expect_none(result.findings);
  ASSERT_EQ(result.gaps.size(), 1U);
  EXPECT_EQ(result.gaps[0].why, "Too much history.");
}

TEST(UnrecordedEvent, PointsToTheRecordThatCameTooLate) {
  Script script;
  script.wait(10, script.stream(), 0);
  script.record(11, script.stream(), 0);
  expect_only(correctness_findings(script.trace), Cause::unrecorded_event, {10, 11});
}

TEST(UnrecordedEvent, CountsARecordBeforeTheWindow) {
  Script script;
  script.record(10, script.stream(), 0);
  script.pause_until(kMs);
  script.wait(11, script.stream(), 0);
  expect_none(correctness_findings(script.trace, {.start = kMs}));
}

TEST(UnrecordedEvent, AllowsTheFirstRoundOfABufferGuard) {
  Script script;
  const Index stream = script.stream();
  for (int round = 0; round < 2; ++round) {
    script.wait(10, stream, 0);
    script.launch(11, stream, {round * kMs, (round + 1) * kMs});
    script.record(12, stream, 0);
  }
  expect_none(correctness_findings(script.trace));
}

TEST(UnrecordedEvent, AllowsAGuardThatNeverReachesASecondRound) {
  Script script;
  const Index up = script.stream(), run = script.stream();
  script.wait(10, up, 0);
  script.launch(11, up, {0, kMs});
  script.record(12, up, 1);
  script.wait(13, run, 1);
  script.launch(14, run, {kMs, 2 * kMs});
  script.record(15, run, 0);
  expect_none(correctness_findings(script.trace));
}

TEST(UnrecordedEvent, ReportsARecordThatDoesNotFollowTheWorkBehindTheWait) {
  Script script;
  const Index consumer = script.stream(), producer = script.stream();
  script.wait(10, consumer, 0);
  script.launch(11, consumer, {0, kMs});
  script.launch(12, producer, {0, kMs});
  script.record(13, producer, 0);
  expect_only(correctness_findings(script.trace), Cause::unrecorded_event, {10, 13});
}

TEST(UnrecordedEvent, KnowsAGuardsLineFromAnotherCaller) {
  Script script;
  const Index stream = script.stream(), neighbour = script.stream();
  for (int round = 0; round < 2; ++round) {
    script.wait(10, stream, 0);
    const Site same_line = script.trace.sites[script.site(10)];
    script.trace.calls.back().site = static_cast<Index>(script.trace.sites.size());
    script.trace.sites.push_back(same_line);
    script.launch(11, stream, {round * kMs, (round + 1) * kMs});
    script.launch(12, neighbour, {round * kMs, (round + 1) * kMs});
    script.record(13, neighbour, 0);
  }
  expect_none(correctness_findings(script.trace));
}

TEST(UnrecordedEvent, TellsTheUsesOfAHelperApart) {
  Script script;
  const Index consumer = script.stream(), producer = script.stream();
  script.record(20, producer, 0);
  script.wait(10, consumer, 0);
  script.launch(21, consumer, {0, kMs});
  script.wait(10, consumer, 1);
  const Site same_line = script.trace.sites[script.site(10)];
  script.trace.calls.back().site = static_cast<Index>(script.trace.sites.size());
  script.trace.sites.push_back(same_line);
  script.launch(22, consumer, {kMs, 2 * kMs});
  script.launch(23, producer, {0, kMs});
  script.record(24, producer, 1);
  expect_only(correctness_findings(script.trace), Cause::unrecorded_event, {10, 24});
}

TEST(UnrecordedEvent, AllowsAShortRunWithEventsMadeAfresh) {
  Script script;
  const Index stream = script.stream();
  Nanoseconds time = 0;
  // Each round waits for the slot before its own, in a ring of two.
  const auto run = [&](Index first_event, Index rounds) {
    for (Index round = 0; round < rounds; ++round, time += kMs) {
      script.wait(10, stream, first_event + (round + 1) % 2);
      script.launch(11, stream, {time, time + kMs});
      script.record(12, stream, first_event + round % 2);
    }
  };
  run(0, 1);
  run(2, 3);
  expect_none(correctness_findings(script.trace));
}

TEST(UnrecordedEvent, ReportsARingThatRecordsOnlyItsFirstSlot) {
  Script script;
  const Index stream = script.stream();
  for (int round = 0; round < 4; ++round) {
    script.wait(10, stream, round % 2);
    script.launch(11, stream, {round * kMs, (round + 1) * kMs});
    script.record(12, stream, 0);
  }
  expect_only(correctness_findings(script.trace), Cause::unrecorded_event, {10});
}

TEST(UnrecordedEvent, NeedsASignOfARingFromTheHost) {
  Script script;
  script.call(10, CallKind::sync_event, "cudaEventSynchronize").event = 0;
  const Index stream = script.stream();
  script.launch(11, stream, {kMs, 2 * kMs});
  script.record(12, stream, 0);
  expect_only(correctness_findings(script.trace), Cause::unrecorded_event, {10, 12});
  script.call(13, CallKind::sync_event, "cudaEventSynchronize").event = 0;
  expect_none(correctness_findings(script.trace));
}

TEST(UnrecordedEvent, TellsARecordThatIsTooSoonFromAWaitThatIs) {
  for (const bool work_comes_first : {false, true}) {
    Script script;
    const Index stream = script.stream();
    script.launch(5, stream, {0, kMs}, "set_up");
    for (Index round = 0; round < 4; ++round) {
      if (work_comes_first) script.launch(13, stream, {0, kMs});
      script.call(11, CallKind::sync_event, "cudaEventSynchronize").event = round % 2;
      script.record(12, stream, round % 2);
      if (!work_comes_first) script.launch(13, stream, {0, kMs});
    }
    if (work_comes_first) {
      expect_only(correctness_findings(script.trace), Cause::unrecorded_event, {11, 12});
    } else {
      expect_none(correctness_findings(script.trace));
    }
  }
}

TEST(UnrecordedEvent, AllowsAClosingWaitForASlotOnlyIfItWasNotUsed) {
  for (const bool is_used : {false, true}) {
    Script script;
    const Index first = script.stream(), second = script.stream();
    script.launch(10, first, {0, kMs});
    script.record(11, first, 0);
    if (is_used) script.launch(10, second, {0, kMs});
    for (const Index event : {0, 1}) {
      script.call(12, CallKind::sync_event, "cudaEventSynchronize").event = event;
    }
    EXPECT_EQ(correctness_findings(script.trace).size(), is_used ? 1U : 0U);
  }
}

TEST(UnrecordedEvent, IsNotClaimedWhereARecordMayBeMissing) {
  Script script;
  script.wait(10, script.stream(), 0);
  script.trace.coverage.dropped_records = 1;
  expect_none(correctness_findings(script.trace));

  Script with_graph;
  with_graph.call(10, CallKind::enqueue, "cudaGraphLaunch");
  with_graph.wait(11, with_graph.stream(), 0);
  expect_none(correctness_findings(with_graph.trace));
}

TEST(Cause, HasItsPublicNameAndSeverity) {
  for (const Cause cause : all_causes()) {
    EXPECT_EQ(cause_named(name_of(cause)), cause);
    EXPECT_EQ(analysis::rule_of(cause).cause, cause);
  }
  EXPECT_EQ(severity_of(cause_named("deadlock").value()), Severity::error);
  EXPECT_EQ(severity_of(cause_named("default-stream").value()), Severity::warning);
  EXPECT_EQ(severity_of(cause_named("separate-contexts").value()), Severity::warning);
  EXPECT_EQ(severity_of(cause_named("no-room").value()), Severity::note);
  EXPECT_FALSE(cause_named("bad luck"));
}

TEST(Describe, GivesShortNames) {
  EXPECT_EQ(short_name({"void cub::detail::reduce<std::pair<int, int>, 4>"}), "reduce");
  EXPECT_EQ(short_name({"(anonymous namespace)::scale"}), "scale");
  const Operation upload{.kind = OperationKind::copy, .transfer = {3 << 19, MemoryKind::pinned}};
  EXPECT_EQ(describe({}, upload), "upload of 1.5 MiB");
}

}  // namespace
}  // namespace overlap
