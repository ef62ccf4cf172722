#include <gtest/gtest.h>

#include <sstream>

#include "support/programs.hpp"

namespace overlap {
namespace {

Trace run_scenario(const std::string& part) {
  return run_on("virtual", "tests/labkit/scenarios.cu", {"--part", part, "--samples", "3"},
                {"-I" + repository_file("common")});
}

void expect_success(const std::string& part) {
  const Outcome outcome = run_scenario(part).outcome;
  EXPECT_EQ(outcome.exit_code, 0) << outcome.standard_output << outcome.standard_error;
  EXPECT_NE(outcome.standard_output.find(" ok: "), std::string::npos);
}

void expect_failure(const std::string& part, const std::string& words) {
  const Outcome outcome = run_scenario(part).outcome;
  const std::string printed = outcome.standard_output + outcome.standard_error;
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_NE(printed.find(words), std::string::npos) << printed;
}

TEST(Owners, MoveAndRelease) { expect_success("owners"); }
TEST(Owners, RefuseASizeThatOverflows) { expect_failure("oversized", "cudaErrorMemoryAllocation"); }

TEST(Errors, NameTheFileAndTheCall) {
  expect_failure("bad-call", "scenarios.cu:");
  expect_failure("bad-call", "cudaSetDevice(9999) failed");
}

TEST(Timers, ReadATenMicrosecondKernel) {
  std::istringstream printed(run_scenario("timers").outcome.standard_output);
  std::string part;
  double device_ms = 0;
  double spread = 1;
  double host_ms = 0;
  printed >> part >> device_ms >> spread >> host_ms;
  EXPECT_GE(device_ms, 0.010);
  EXPECT_LT(device_ms, 0.015);
  EXPECT_LE(spread, 0.03);
  EXPECT_GT(host_ms, device_ms);
}

TEST(Timers, ExplainWorkThatWaitsBehindTheGate) {
  expect_failure("waits-behind-gate", "time it with time_on_host");
}

TEST(Probe, NotesEachBlock) { expect_success("probe"); }

TEST(Harness, PassesHonestWork) { expect_success("honest"); }
TEST(Harness, CatchesWorkLeftToTheBaseline) { expect_failure("idle", "32 of 32 wrong"); }
TEST(Harness, CatchesOneSkippedSample) { expect_failure("skips-one-sample", "32 of 32 wrong"); }
TEST(Harness, CatchesAResultKeptFromTheWarmUp) {
  expect_failure("replays-warm-up", "32 of 32 wrong");
}
TEST(Harness, ListsThePartsForAnUnknownOne) { expect_failure("honset", "honest"); }

TEST(Harness, WarmsUpAndThenInterleavesItsPhases) {
  std::string names;
  for (const Phase& phase : run_scenario("honest").phases) names += phase.name + " ";
  EXPECT_EQ(names, "warm-up warm-up baseline learner baseline learner baseline learner ");
}

}  // namespace
}  // namespace overlap
