// How races are folded, ordered and cured.

#include "analysis/matchers.hpp"

namespace overlap {
namespace {

/// A producer at line 10 and a consumer at line 20, whose race a test surrounds with other calls.
class RaceCure : public testing::Test {
 protected:
  Index launch(int line, Index stream, const std::string& name, Span ran = {0, kMs}) {
    script.launch(line, stream, ran, name);
    return static_cast<Index>(script.trace.operations.size() - 1);
  }
  void produce() { producer = launch(10, first, "produce"); }
  void consume() { add_race(launch(20, second, "consume"), producer); }

  void add_race(Index later, Index earlier) {
    const auto site_of = [&](Index operation) {
      return script.trace.calls[script.trace.operations[operation].call].site;
    };
    script.trace.faults.push_back({FaultKind::stream_race,
                                   "It races.",
                                   0,
                                   {site_of(later), site_of(earlier)},
                                   {later, earlier}});
  }

  /// The host now touches the operation's memory, at that line.
  void add_host_race(int line, Index operation) {
    const Nanoseconds now = script.trace.calls.back().end;
    const Index issue = script.trace.calls[script.trace.operations[operation].call].site;
    script.trace.faults.push_back(
        {FaultKind::host_race, "It races.", now, {script.site(line), issue}, {operation}});
  }
  void sync_event(int line, Index event) {
    script.call(line, CallKind::sync_event, "cudaEventSynchronize").event = event;
  }

  Finding expect_cure(const std::vector<int>& lines, const std::string& cure) const {
    Finding finding = expect_only(correctness_findings(script.trace), Cause::stream_race, lines);
    expect_mentions(finding.fix, cure);
    return finding;
  }

  Script script;
  const Index first = script.stream(), second = script.stream(), third = script.stream();
  Index producer = kNone;
};

TEST_F(RaceCure, IsAnEventBetweenTheTwoLines) {
  produce();
  consume();
  expect_cure({20, 10}, "After `produce` (line 10), call cudaEventRecord");
}

TEST_F(RaceCure, MovesARecordThatComesBeforeTheWork) {
  script.record(9, first, 0);
  produce();
  script.wait(19, second, 0);
  consume();
  expect_cure({9, 20, 10, 19}, "Move the record to just after `produce`");
}

TEST_F(RaceCure, MovesAWaitThatComesBeforeItsRecord) {
  script.record(1, first, 0);
  produce();
  script.wait(11, second, 0);
  script.record(12, first, 0);
  consume();
  expect_cure({11, 20, 10, 12, 1}, "the record, the wait, and then `consume`");
}

TEST_F(RaceCure, MovesAWaitThatComesAfterTheUse) {
  produce();
  script.record(11, first, 0);
  consume();
  script.wait(21, second, 0);
  expect_cure({21, 20, 10, 11}, "Move that wait to before `consume`");
}

TEST_F(RaceCure, AddsOnlyTheWaitIfTheRecordIsThere) {
  produce();
  script.record(11, first, 0);
  consume();
  expect_cure({20, 10, 11}, "wait for that event");
}

TEST_F(RaceCure, MendsAWaitInTheWrongStream) {
  produce();
  script.record(11, first, 0);
  script.wait(12, first, 0);
  consume();
  expect_cure({12, 20, 10, 11}, "Pass the stream of `consume`");
}

TEST_F(RaceCure, MendsAWaitForTheWrongEvent) {
  script.record(9, first, 0);
  produce();
  script.record(11, first, 1);
  script.wait(12, second, 0);
  consume();
  expect_cure({12, 20, 10, 11, 9}, "Wait for the event that is recorded after `produce`");
}

TEST_F(RaceCure, MendsARecordInTheWrongStreamUnlessOtherWorkNeedsIt) {
  produce();
  const Index other = launch(11, third, "other");
  script.record(12, third, 0);
  script.wait(13, second, 0);
  consume();
  expect_cure({12, 20, 10, 13}, "Pass the stream of `produce`");
  script.trace.operations.back().conflicts = {other};
  expect_cure({20, 10}, "call cudaEventRecord");
}

TEST_F(RaceCure, WaitsForTheLastOfSeveralProducers) {
  produce();
  const Index next = launch(11, first, "next");
  consume();
  add_race(next + 1, next);
  const Finding finding = expect_cure({20, 10, 11}, "After `next` (line 11)");
  expect_mentions(finding.message, "That is the work at line 10. The work at line 11 races too");
}

TEST_F(RaceCure, SaysThatAStallOrdersNothing) {
  produce();
  script.copy(11, first, {kMs, kMs + kUs}, {.bytes = 4, .to = MemoryKind::pageable});
  script.hold_host_until(kMs + kUs);
  add_race(launch(20, second, "consume", {2 * kMs, 3 * kMs}), producer);
  const Finding finding = expect_cure({20, 10}, "call cudaEventRecord");
  expect_mentions(finding.message, "pageable memory (line 11) held the host");
}

TEST_F(RaceCure, PutsARaceThatShowsBeforeAHiddenOne) {
  produce();
  add_race(launch(20, second, "after_it", {2 * kMs, 3 * kMs}), producer);
  add_race(launch(30, third, "beside_it"), producer);
  const std::vector<Finding> findings = correctness_findings(script.trace);
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(lines_of(findings[0]), (std::vector{30, 10}));
  expect_mentions(findings[1].message, "happened not to overlap");
}

TEST_F(RaceCure, FoldsRacesThatShowInDifferentRounds) {
  produce();
  const Index next = launch(11, first, "next");
  const Index hidden = launch(20, second, "consume", {2 * kMs, 3 * kMs});
  add_race(hidden, producer);
  add_race(hidden, next);
  const Index again = launch(10, first, "produce", {6 * kMs, 7 * kMs});
  add_race(launch(20, second, "consume", {4 * kMs, 5 * kMs}), again);
  script.trace.faults.back().sites = script.trace.faults.front().sites;
  const Finding finding = expect_cure({20, 10, 11}, "After `next` (line 11)");
  expect_mentions(finding.message, "the one issued later ran first");
  EXPECT_EQ(finding.repeats, 1U);
}

TEST_F(RaceCure, KeepsOneOfTwoHostRacesBetweenTheSameLines) {
  produce();
  const Index issue = script.trace.calls.back().site;
  script.record(30, third, 0);
  const Index access = script.trace.calls.back().site;
  script.trace.faults = {{FaultKind::host_race, "It races.", 0, {issue, access}, {producer}},
                         {FaultKind::host_race, "It races.", 0, {access, issue}, {producer}}};
  expect_only(correctness_findings(script.trace), Cause::host_race, {30, 10});
}

TEST_F(RaceCure, CountsTheRoundsOfALineThatRacesWithItself) {
  produce();
  launch(10, third, "produce");
  add_race(launch(10, second, "produce"), producer);
  expect_mentions(correctness_findings(script.trace).at(0).message, "runs 2 and 0");
}

TEST_F(RaceCure, IsLeftToTheUnrecordedEventThatCausesIt) {
  produce();
  script.wait(11, second, 0);
  consume();
  expect_only(correctness_findings(script.trace), Cause::unrecorded_event, {11});
}

TEST_F(RaceCure, DoesNotTakeALoopsFirstWaitForTheUnrecordedOne) {
  produce();
  script.wait(11, second, 0);
  script.wait(19, second, 1);
  consume();
  launch(30, first, "update");
  script.record(31, first, 1);
  script.wait(19, second, 1);
  launch(20, second, "consume");
  expect_only(correctness_findings(script.trace), Cause::unrecorded_event, {11});
}

TEST_F(RaceCure, DoesNotBlameTheFirstRoundOfARingForAMissingWait) {
  produce();
  script.wait(19, second, 0);
  consume();
  script.record(21, second, 1);
  script.wait(22, first, 1);
  launch(23, first, "drain");
  script.record(24, first, 0);
  expect_cure({20, 10, 22}, "After `produce` (line 10), call cudaEventRecord");
}

TEST_F(RaceCure, MendsAWaitForTheWrongSlotOnceForAllItsRaces) {
  produce();
  script.record(11, first, 0);
  sync_event(12, 1);
  add_host_race(13, producer);
  const Index next = launch(14, first, "next");
  script.record(15, first, 1);
  launch(14, first, "next");
  script.record(15, first, 0);
  sync_event(12, 1);
  add_host_race(16, next + 1);
  const Finding finding =
      expect_only(correctness_findings(script.trace), Cause::host_race, {12, 13, 10, 11});
  expect_mentions(finding.message, "it is for another event");
}

TEST_F(RaceCure, BlamesTheRoundOfAWaitThatWasMeantForTheWork) {
  sync_event(12, 0);
  produce();
  script.record(11, first, 0);
  sync_event(12, 1);
  add_host_race(13, producer);
  // Without this, the waits are left to `unrecorded-event`.
  script.trace.coverage.dropped_records = 1;
  expect_mentions(correctness_findings(script.trace).at(0).message, "it is for another event");
}

TEST_F(RaceCure, MovesARingsRecordThatComesBeforeItsWork) {
  for (Index round = 0; round < 3; ++round) {
    sync_event(7, round % 2);
    if (round == 2) add_host_race(8, 0);
    script.record(9, first, round % 2);
    produce();
  }
  const Finding finding =
      expect_only(correctness_findings(script.trace), Cause::host_race, {9, 8, 10, 7});
  expect_mentions(finding.fix, "Move the record to just after `produce`");
}

TEST_F(RaceCure, OffersTheHostAnEventOnlyIfOneFollowsTheLastRound) {
  produce();
  script.record(9, first, 0);
  produce();
  add_host_race(13, 0);
  expect_mentions(correctness_findings(script.trace).at(0).fix, "cudaStreamSynchronize");
  script.trace.faults.clear();
  script.record(9, first, 0);
  add_host_race(13, 0);
  expect_mentions(correctness_findings(script.trace).at(0).fix, "cudaEventSynchronize");
}

TEST_F(RaceCure, SaysThatABlockingCopyIsAnotherThreads) {
  script.copy(10, Script::kLegacy, {0, kMs}, {1024, MemoryKind::pinned, MemoryKind::device});
  script.trace.calls.back().kind = CallKind::blocking_copy;
  add_host_race(9, 0);
  const Finding finding =
      expect_only(correctness_findings(script.trace), Cause::host_race, {9, 10});
  expect_mentions(finding.message, "That copy is another host thread's");
  expect_mentions(finding.fix, "Give each thread a buffer of its own");
}

TEST_F(RaceCure, SaysThatTwoThreadsIssuedTheWork) {
  produce();
  consume();
  EXPECT_EQ(correctness_findings(script.trace).at(0).message, "It races.");
  script.trace.calls.back().thread = 1;
  expect_mentions(correctness_findings(script.trace).at(0).message, "Two different host threads");
}

TEST_F(RaceCure, CoversWhatItsNextRoundWouldOrder) {
  produce();
  consume();
  const Index finisher = launch(30, first, "finish");
  const Index elsewhere = launch(40, third, "other");
  produce();
  const Index again = launch(20, second, "consume");
  add_race(again, finisher);
  expect_cure({20, 10, 30}, "After `produce` (line 10)");
  add_race(again, elsewhere);
  EXPECT_EQ(correctness_findings(script.trace).size(), 2U);
}

TEST_F(RaceCure, MovesWorkToTheStreamThatTheHostWaitsFor) {
  produce();
  consume();
  const Index next_round = launch(20, second, "consume");
  script.sync_stream(30, first, 2 * kMs);
  script.trace.faults.push_back({FaultKind::host_race,
                                 "It races.",
                                 3 * kMs,
                                 {script.site(31), script.site(20)},
                                 {next_round}});
  expect_cure({20, 10, 31}, "Issue it in that same stream");
}

}  // namespace
}  // namespace overlap
