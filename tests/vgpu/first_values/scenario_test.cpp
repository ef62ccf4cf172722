#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "analysis/analysis.hpp"
#include "support/programs.hpp"
#include "trace/whole_file.hpp"

namespace overlap {
namespace {

constexpr const char* kProgram = "tests/vgpu/first_values/programs/scenarios.cu";

Trace run(const std::string& scenario) {
  Trace trace = run_on_virtual(kProgram, {scenario});
  EXPECT_EQ(trace.outcome.exit_code, 0)
      << trace.outcome.standard_output << trace.outcome.standard_error;
  EXPECT_TRUE(trace.knows.first_values);
  return trace;
}

std::string line_at(const Trace& trace, Index site) {
  std::istringstream source(read_file(repository_file(kProgram)));
  std::string line;
  for (int number = 0; number < trace.sites.at(site).line; ++number) std::getline(source, line);
  return line;
}

/// The one fault of a scenario, which must blame the line whose comment names it.
Fault only_fault(const Trace& trace, const std::string& scenario) {
  EXPECT_EQ(trace.faults.size(), 1U);
  const Fault& fault = trace.faults.at(0);
  const std::string line = line_at(trace, fault.sites.at(0)) + ' ';
  EXPECT_NE(line.find(' ' + scenario + ' ', line.find("//")), std::string::npos) << line;
  return fault;
}

std::string name_of(const testing::TestParamInfo<const char*>& info) { return info.param; }

using Mistake = testing::TestWithParam<const char*>;

TEST_P(Mistake, IsOneErrorAtItsLoad) {
  const Fault fault = only_fault(run(GetParam()), GetParam());
  EXPECT_EQ(fault.kind, FaultKind::uninitialised_read) << fault.message;
  EXPECT_EQ(fault.severity, Severity::error);
}

INSTANTIATE_TEST_SUITE_P(FirstValues, Mistake,
                         testing::Values("short_set", "far_end", "short_grid", "pool", "graph_pool",
                                         "device_copy", "round_trip", "pitched", "pinned_result",
                                         "host_copy", "chain", "counter", "index", "shared_total",
                                         "shuffled", "absent_lane", "outside_the_mask",
                                         "neighbours", "store_skipped", "store_made", "loop_count",
                                         "call", "vote", "async_copy", "printed", "flag"),
                         name_of);

using RightProgram = testing::TestWithParam<const char*>;

TEST_P(RightProgram, IsClean) {
  for (const Fault& fault : run(GetParam()).faults) ADD_FAILURE() << fault.message;
}

INSTANTIATE_TEST_SUITE_P(FirstValues, RightProgram,
                         testing::Values("row_gaps", "unread_tail", "guarded_shuffle",
                                         "absent_lane_unused", "zero_filled", "padding",
                                         "bit_fields", "warm_up", "reused_on_host", "overruled"),
                         name_of);

TEST(FirstValues, AFindingNamesTheThreadTheHostsReadTheAllocationAndTheCure) {
  const Trace trace = run("short_set");
  const Fault fault = only_fault(trace, "short_set");
  EXPECT_EQ(fault.message,
            "In `increment`, thread 0 of block 1 reads 4 bytes that nothing has written, at byte "
            "1024 of an allocation of 4096 bytes. The host reads a result that depends on them.");
  ASSERT_EQ(fault.sites.size(), 3U);
  EXPECT_NE(line_at(trace, fault.sites[1]).find("total += value"), std::string::npos);
  EXPECT_NE(line_at(trace, fault.sites[2]).find("cudaMalloc"), std::string::npos);
  EXPECT_NE(fault.fix.find("sizeof"), std::string::npos) << fault.fix;
}

TEST(FirstValues, ASharedVariableIsNamed) {
  const Fault fault = only_fault(run("shared_total"), "shared_total");
  EXPECT_EQ(fault.variable, "total");
  EXPECT_NE(fault.fix.find("__syncthreads"), std::string::npos) << fault.fix;
}

TEST(FirstValues, AReadThatAnotherMistakeExplainsIsNoFindingOfItsOwn) {
  for (const auto& [scenario, cause] :
       {std::pair{"raced", Cause::stream_race}, std::pair{"refused", Cause::failed_call}}) {
    const Trace trace = run(scenario);
    EXPECT_EQ(std::ranges::count(trace.faults, FaultKind::uninitialised_read, &Fault::kind), 1);
    const std::vector<Finding> findings = correctness_findings(trace);
    EXPECT_FALSE(findings.empty()) << scenario;
    for (const Finding& finding : findings) EXPECT_EQ(finding.cause, cause) << finding.message;
    EXPECT_FALSE(ordering_errors(trace).empty()) << scenario;
  }
}

TEST(FirstValues, ALibraryIsBlamedOnlyForTheUsersMemory) {
  const std::string program = "tests/vgpu/first_values/programs/libraries.cu";
  const Trace right = run_on_virtual(program, {"partial_tile", "intersection"});
  EXPECT_EQ(right.outcome.exit_code, 0) << right.outcome.standard_output;
  for (const Fault& fault : right.faults)
    EXPECT_NE(fault.kind, FaultKind::uninitialised_read) << fault.message;
  const Trace wrong = run_on_virtual(program, {"unwritten_input"});
  EXPECT_EQ(std::ranges::count(wrong.faults, FaultKind::uninitialised_read, &Fault::kind), 1);
}

TEST(FirstValues, ABranchThatCannotBeFollowedIsNotPassedInSilence) {
  EXPECT_EQ(only_fault(run("unjudged"), "unjudged").kind, FaultKind::unjudged);
}

}  // namespace
}  // namespace overlap
