#include <gtest/gtest.h>

#include "judge/protocol.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"
#include "trace/file.hpp"

namespace overlap {
namespace {

using judge::Answer;

class Judge : public testing::Test {
 protected:
  Judge() { set_interruptions(0); }

  void set_interruptions(double count) const {
    folder_.add("interruptions", {reinterpret_cast<const char*>(&count), sizeof count});
  }

  /// Two kernels of 1,000 ns each, the second `delay` after the first.
  void add_samples(const char* phase, const std::vector<Nanoseconds>& delays) {
    for (const Nanoseconds delay : delays) {
      const auto start = static_cast<Nanoseconds>(trace_.phases.size()) * 10'000;
      trace_.phases.push_back({phase, start, start + delay + 1000});
      for (const Index kernel : {0, 1}) {
        const Nanoseconds begins = start + kernel * delay;
        trace_.operations.push_back({.call = static_cast<Index>(trace_.calls.size()),
                                     .stream = 0,
                                     .start = begins,
                                     .end = begins + 1000,
                                     .launch = {.kernel = kernel}});
        trace_.calls.push_back({.name = 0, .start = start});
      }
    }
  }

  /// Adds a call to the first sample, from that line if there is a file.
  void add_call(const char* name, const std::string& file, int line,
                CallKind kind = CallKind::other) {
    trace_.calls.push_back({.kind = kind,
                            .name = static_cast<Index>(trace_.names.size()),
                            .site = static_cast<Index>(trace_.sites.size())});
    trace_.names.emplace_back(name);
    trace_.sites.push_back({.file = file, .line = line});
  }

  Answer ask(const std::string& criterion) {
    save_trace(trace_, folder_ / judge::kTraceFile);
    reply_ =
        folder_.run({std::getenv("OVERLAP_CHECKS"), "part." + criterion, "0.8", "1", "1", "."});
    return static_cast<Answer>(std::stoi(reply_));
  }

  Answer speed_of(const std::vector<Nanoseconds>& delays, Nanoseconds bound = 0) {
    trace_.phases.clear();
    trace_.calls.clear();
    trace_.operations.clear();
    add_samples("baseline", {1000});
    add_samples("bound", {bound});
    add_samples("learner", delays);
    return ask("speed");
  }

  TestFolder folder_;
  Trace trace_{.names = {"launch"}, .streams = {{}}, .kernels = {{"first"}, {"second"}}};
  std::string reply_;
};

TEST_F(Judge, PassesOrderingOnlyIfAllWasJudgedAndNoErrorFound) {
  add_samples("learner", {0});
  for (const auto lacking :
       {&Knowledge::accesses, &Knowledge::kernel_races, &Knowledge::first_values}) {
    trace_.knows = {.accesses = true, .kernel_races = true, .first_values = true};
    trace_.knows.*lacking = false;
    EXPECT_EQ(ask("ordering"), Answer::cannot_show);
    trace_.knows.*lacking = true;
  }
  trace_.faults = {{.kind = FaultKind::kernel_race, .severity = Severity::warning}};
  EXPECT_EQ(ask("ordering"), Answer::pass);
  trace_.faults.push_back({FaultKind::unjudged, "Too much history."});
  EXPECT_EQ(ask("ordering"), Answer::cannot_show);
  EXPECT_TRUE(contains(reply_, "Too much history."));
  for (const FaultKind kind :
       {FaultKind::kernel_race, FaultKind::uninitialised_read, FaultKind::divergent_barrier}) {
    trace_.faults[0] = {kind};
    EXPECT_EQ(ask("ordering"), Answer::fail);
  }
}

TEST_F(Judge, NamesTheFirstWrongValue) {
  EXPECT_EQ(ask("values"), Answer::fail);
  folder_.add("letters", "ab");
  EXPECT_EQ(ask("values"), Answer::fail);
  folder_.add("letters", "abd");
  EXPECT_EQ(ask("values"), Answer::fail);
  EXPECT_TRUE(contains(reply_, "element 2"));
  folder_.add("letters", "abc");
  EXPECT_EQ(ask("values"), Answer::pass);
}

TEST_F(Judge, NamesTheLinesOfALeakButNoneInAFileThatGivesAllBack) {
  add_samples("learner", {0});
  add_call("cudaStreamCreate", "harness.cu", 3);
  add_call("cudaStreamDestroy", "harness.cu", 4);
  EXPECT_EQ(ask("everything"), Answer::pass);
  for (const int line : {12, 12, 30}) add_call("cudaStreamCreateWithFlags", "mine.cu", line);
  add_call("cudaStreamDestroy", "mine.cu", 40);
  add_call("cudaStreamEndCapture", "mine.cu", 50);
  EXPECT_EQ(ask("everything"), Answer::fail);
  EXPECT_TRUE(contains(reply_,
                       "2 of 3 streams (made at mine.cu:12, line 30); "
                       "1 cudaGraph_t handle (made at mine.cu:50)"));
}

TEST_F(Judge, BlamesALeakOnlyOnTheKindOfMemoryThatWasKept) {
  add_samples("learner", {0});
  add_call("cudaMalloc", "mine.cu", 1, CallKind::allocate);
  add_call("cudaHostAlloc", "mine.cu", 2, CallKind::allocate);
  add_call("cudaHostRegister", "mine.cu", 3, CallKind::allocate);
  add_call("cudaFree", "mine.cu", 4, CallKind::free);
  add_call("cudaFreeHost", "mine.cu", 5, CallKind::free);
  EXPECT_EQ(ask("memory"), Answer::fail);
  EXPECT_TRUE(contains(reply_, "1 allocation (made at mine.cu:3)"));
}

TEST_F(Judge, FailsALeakOfMemoryWhoseLineIsUnknown) {
  add_samples("learner", {0});
  add_call("cudaEventCreate", "mine.cu", 5);
  EXPECT_EQ(ask("memory"), Answer::pass);
  add_call("cudaMalloc", "", 0, CallKind::allocate);
  EXPECT_EQ(ask("memory"), Answer::fail);
  EXPECT_TRUE(contains(reply_, "Never given back: 1 allocation\n"));
}

TEST_F(Judge, MeasuresOverlap) {
  add_samples("learner", {250});
  EXPECT_EQ(ask("overlap"), Answer::fail);
  EXPECT_TRUE(contains(reply_, "75% together (80% needed)"));
}

TEST_F(Judge, TakesTheShareOfThePossibleGain) {
  EXPECT_EQ(speed_of({190}), Answer::pass);
  EXPECT_EQ(speed_of({210}), Answer::fail);
}

TEST_F(Judge, ForgivesAnOutlierButNotScatter) {
  EXPECT_EQ(speed_of({0, 0, 0, 0, 5000, 0, 0, 0, 0}), Answer::pass);
  EXPECT_EQ(speed_of({0, 900, 0, 900, 0, 900, 0, 900, 0}), Answer::too_noisy);
}

TEST_F(Judge, GivesNoVerdictOnABusyGpu) {
  set_interruptions(10);
  EXPECT_EQ(speed_of({0, 0, 0}), Answer::too_noisy);
  EXPECT_EQ(speed_of({1000, 1000, 1000}), Answer::too_noisy);
}

TEST_F(Judge, WeighsInterruptionsAgainstTheSamplesAndNotAnExtraCase) {
  set_interruptions(2);
  ASSERT_EQ(speed_of(std::vector<Nanoseconds>(15, 0)), Answer::pass);
  add_samples("extra case", {0});
  EXPECT_EQ(ask("speed"), Answer::pass);
}

TEST_F(Judge, SaysWhenTheDeviceLacksTheEffect) {
  EXPECT_EQ(speed_of({950}, 950), Answer::cannot_show);
}

TEST_F(Judge, FailsARunThatEndedEarly) { EXPECT_EQ(speed_of({}), Answer::fail); }

TEST_F(Judge, NeverPassesACaseThatDoesNotExist) {
  EXPECT_TRUE(throws_with("no such case", [&] { ask("sped"); }));
}

}  // namespace
}  // namespace overlap
