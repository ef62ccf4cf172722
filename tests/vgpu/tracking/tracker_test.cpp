#include "vgpu/tracking/tracker.hpp"

#include <gtest/gtest.h>

#include "vgpu/tracking/collected.hpp"

namespace overlap::vgpu {
namespace {

constexpr ByteRange kData{0x10000, 8192};
constexpr ByteRange kFlag{0x20000, 4};
constexpr ByteRange kManaged{0x30000, 64};
constexpr ByteRange kPageable{0x40000, 64};
constexpr Index kHostSite = 900;
constexpr Index kInnerSites = 100;

class TrackerTest : public testing::Test {
 protected:
  TrackerTest() {
    for (int i = 0; i < 3; ++i) ordering.add_stream({.kind = StreamKind::non_blocking});
    tracker.add_memory(kData, MemoryKind::pinned);
    tracker.add_memory(kFlag, MemoryKind::pinned);
    tracker.add_memory(kManaged, MemoryKind::managed);
  }

  /// Its call's site is its node's number, unless one is given.
  Node issue(Index stream, OperationKind kind = OperationKind::kernel, Index site = kNone,
             Index thread = 0) {
    const Node node = ordering.enqueue(thread, stream);
    tracker.issue({node, node, kind, site == kNone ? node : site, "work"});
    return node;
  }

  void run(Node node, Touch touch, ByteRange range, int stride = 0, int count = 1) {
    Footprint footprint;
    footprint.add(touch, kInnerSites + node, range.address, range.bytes, stride, count);
    tracker.record(node, footprint, 0);
  }

  void host(Touch touch, ByteRange range, Index thread = 0) {
    tracker.record_host(thread, {touch, kHostSite, page_runs(range.address, range.bytes)}, 7);
  }

  std::vector<FaultKind> kinds() const {
    std::vector<FaultKind> found;
    for (const Fault& fault : reports.faults) found.push_back(fault.kind);
    return found;
  }

  Ordering ordering;
  Collected reports;
  Tracker tracker{ordering, reports, false, {.history_bytes = 1 << 20}};
};

TEST_F(TrackerTest, BlamesTheLaterCallWhicheverRanFirst) {
  const Node first = issue(0);
  const Node second = issue(1);
  run(second, Touch::read, kData);
  run(first, Touch::write, kData);
  ASSERT_EQ(kinds(), std::vector{FaultKind::stream_race});
  EXPECT_EQ(reports.faults[0].sites,
            (std::vector{second, first, kInnerSites + second, kInnerSites + first}));
  EXPECT_EQ(reports.faults[0].operations, (std::vector{second, first}));
}

TEST_F(TrackerTest, SaysWhereTheTwoMeet) {
  run(issue(0), Touch::write, {kData.address + 5000, 4}, 8, 10);
  run(issue(1), Touch::write, {kData.address + 5013, 100});
  ASSERT_EQ(reports.faults.size(), 1U);
  EXPECT_EQ(reports.faults[0].message,
            "Kernel `work` writes memory that kernel `work` also writes, and nothing orders the "
            "two. They meet at byte 5016 of a pinned buffer of 8192 bytes.");
}

class Columns : public TrackerTest {
 protected:
  static constexpr std::uint64_t kMatrix = 1 << 30;

  /// One launch for each column, of which the second stream waits for those up to `awaited`.
  void write_columns(std::uint64_t columns, std::uint64_t awaited) {
    for (std::uint64_t column = 0; column < columns; ++column) {
      const Node node = issue(0, OperationKind::kernel, 5000);
      Footprint footprint;
      footprint.add(Touch::write, kNone, kMatrix + 8 * column, 4, kTrackedPageBytes, 128);
      tracker.record(node, footprint, 0);
      if (column == awaited) ordering.bind_event(0, node);
    }
    ordering.wait_event(0, 1, 0);
  }
  void read_column(std::uint64_t column) { run(issue(1), Touch::read, {kMatrix + 8 * column, 4}); }
};

TEST_F(Columns, AreToldApartWithinTheLimit) {
  write_columns(100, 30);
  read_column(30);
  EXPECT_TRUE(reports.faults.empty());
  read_column(31);
  EXPECT_EQ(kinds(), std::vector{FaultKind::stream_race});
}

TEST_F(Columns, AreNotJudgedPastTheLimit) {
  write_columns(400, 0);
  run(issue(1), Touch::read, {kMatrix + 4, 4}, 8, 400);
  EXPECT_TRUE(reports.faults.empty());
  read_column(30);
  EXPECT_EQ(kinds(), std::vector{FaultKind::unjudged});
}

TEST_F(Columns, StayCleanPastTheLimitIfAllAreAwaited) {
  write_columns(400, 399);
  read_column(30);
  EXPECT_TRUE(reports.faults.empty());
}

TEST_F(TrackerTest, SaysThatTheHostFreesWhatItFrees) {
  run(issue(0), Touch::write, kData);
  tracker.record_host(0, {Touch::write, kHostSite, page_runs(kData.address, kData.bytes), true}, 7);
  ASSERT_EQ(kinds(), std::vector{FaultKind::host_race});
  EXPECT_TRUE(
      reports.faults[0].message.starts_with("The host frees memory that kernel `work` writes"));
}

TEST_F(TrackerTest, ALoopGivesOneFault) {
  for (int round = 0; round < 10; ++round) {
    run(issue(0, OperationKind::kernel, 50), Touch::write, kData);
    run(issue(1, OperationKind::kernel, 51), Touch::write, kData);
  }
  EXPECT_EQ(reports.faults.size(), 1U);
}

TEST_F(TrackerTest, InterleavedElementsAndAtomicsOnBothSidesAreNoRace) {
  run(issue(0), Touch::write, {kData.address, 4}, 8, 1024);
  run(issue(1), Touch::write, {kData.address + 4, 4}, 8, 1024);
  run(issue(0), Touch::atomic_write, kFlag);
  run(issue(1), Touch::atomic_write, kFlag);
  EXPECT_TRUE(reports.faults.empty());
}

TEST_F(TrackerTest, AHugeAllocationRacesWithOneByteOfIt) {
  constexpr ByteRange kHuge{std::uint64_t{1} << 44, std::uint64_t{1} << 42};
  run(issue(0, OperationKind::free), Touch::write, kHuge);
  run(issue(1), Touch::read, {kHuge.address + kHuge.bytes / 2, 1});
  EXPECT_EQ(kinds(), std::vector{FaultKind::stream_race});
}

TEST_F(TrackerTest, FreedMemoryHasNoHistory) {
  run(issue(0), Touch::write, kData);
  tracker.remove_memory(kData);
  run(issue(1), Touch::write, kData);
  EXPECT_TRUE(reports.faults.empty());
}

TEST_F(TrackerTest, ASharedCounterOrdersNothing) {
  for (const Node node : {issue(0), issue(1)}) {
    run(node, Touch::atomic_write, kFlag);
    run(node, Touch::write, kData);
  }
  EXPECT_EQ(kinds(), std::vector{FaultKind::stream_race});
}

TEST_F(TrackerTest, VolatileDataIsNoFlag) {
  run(issue(0), Touch::write, kData);
  run(issue(1), Touch::volatile_read, kData);
  EXPECT_EQ(kinds(), std::vector{FaultKind::stream_race});
}

TEST_F(TrackerTest, APageableDownloadMustBeWaitedFor) {
  const Node copy = issue(0, OperationKind::copy);
  tracker.watch_pageable(copy, kPageable);
  run(copy, Touch::write, kPageable);
  host(Touch::read, kPageable);
  EXPECT_EQ(kinds(), std::vector{FaultKind::host_race});

  ordering.observe(0, copy);
  host(Touch::read, kPageable);
  ASSERT_EQ(reports.host_accesses.size(), 1U);
  EXPECT_EQ(reports.host_accesses[0].time, 7);
  EXPECT_FALSE(tracker.regions().at(kPageable.address).is_tracked());
}

TEST_F(TrackerTest, PageableMemoryMayBeReusedByAnotherThread) {
  for (Index thread = 0; thread < 2; ++thread) {
    const Node copy = issue(thread, OperationKind::copy, kNone, thread);
    tracker.watch_pageable(copy, kPageable);
    run(copy, Touch::write, kPageable);
    ordering.observe(thread, copy);
  }
  EXPECT_TRUE(reports.faults.empty());
}

TEST_F(TrackerTest, AHostFunctionPrecedesItsStreamsLaterWork) {
  const Node function = issue(0, OperationKind::host_function);
  const Node after = issue(0);
  ordering.acquire_start_of(1, function);
  tracker.begin_host_function(1, function);
  host(Touch::write, kData, 1);
  host(Touch::write, kManaged, 1);
  tracker.end_host_function(1);
  tracker.finish(function);
  run(after, Touch::read, kData);
  EXPECT_TRUE(reports.faults.empty());
  EXPECT_EQ(tracker.finish(after), std::vector{function});
}

TEST_F(TrackerTest, AnyKernelKeepsTheHostFromGlobalManagedMemory) {
  const Node kernel = issue(0);
  host(Touch::read, kManaged);
  ASSERT_EQ(kinds(), std::vector{FaultKind::managed_access});
  EXPECT_EQ(reports.faults[0].sites, (std::vector{kHostSite, kernel}));
}

TEST_F(TrackerTest, AManagedFlagIsToldToMoveToPinnedMemory) {
  issue(0);
  tracker.record_host_flag(0, {Touch::atomic_write, kHostSite, {kManaged.address, 4}}, 0);
  ASSERT_EQ(kinds(), std::vector{FaultKind::managed_access});
  EXPECT_NE(reports.faults[0].fix.find("mapped pinned"), std::string::npos);
}

TEST_F(TrackerTest, AttachingNarrowsTheRuleToOneStream) {
  const Node attach = ordering.enqueue(0, 1);
  tracker.attach(kManaged.address + 8, {Attachment::stream, attach});
  ordering.observe(0, attach);
  issue(0);
  host(Touch::write, kManaged);
  EXPECT_TRUE(reports.faults.empty());
  issue(1);
  host(Touch::write, kManaged);
  EXPECT_EQ(kinds(), std::vector{FaultKind::managed_access});
}

TEST_F(TrackerTest, OnlyItsOwnStreamsKernelsMayUseAttachedMemory) {
  const Node earlier = issue(0);
  tracker.attach(kManaged.address, {Attachment::stream, ordering.enqueue(0, 1)});
  run(earlier, Touch::read, kManaged);
  run(issue(1), Touch::read, kManaged);
  run(issue(0, OperationKind::copy), Touch::read, kManaged);
  EXPECT_TRUE(reports.faults.empty());
  run(issue(0), Touch::read, kManaged);
  EXPECT_EQ(kinds(), std::vector{FaultKind::managed_access});
}

TEST_F(TrackerTest, NoKernelMayUseMemoryAttachedToTheHost) {
  tracker.attach(kManaged.address, {Attachment::host, kNone});
  run(issue(0), Touch::read, kManaged);
  EXPECT_EQ(kinds(), std::vector{FaultKind::managed_access});
}

TEST_F(TrackerTest, SaysThatDestroyingAStreamUndidAnAttachment) {
  tracker.attach(kManaged.address, {Attachment::stream, ordering.enqueue(0, 1)});
  tracker.attach(kManaged.address,
                 {Attachment::global, ordering.enqueue(0, 1), AttachedBy::destroyed_stream});
  issue(0);
  host(Touch::write, kManaged);
  ASSERT_EQ(kinds(), std::vector{FaultKind::managed_access});
  EXPECT_NE(reports.faults[0].message.find("destroying that stream"), std::string::npos);
}

TEST_F(TrackerTest, SaysThatDestroyingAStreamGaveMemoryBackToTheHost) {
  tracker.attach(kManaged.address,
                 {Attachment::host, ordering.enqueue(0, 1), AttachedBy::destroyed_stream});
  run(issue(0), Touch::read, kManaged);
  ASSERT_EQ(kinds(), std::vector{FaultKind::managed_access});
  EXPECT_NE(reports.faults[0].message.find("was destroyed"), std::string::npos);
}

TEST_F(TrackerTest, AnAttachmentCountsOnlyOnceItIsKnownToHaveRun) {
  tracker.attach(kManaged.address, {Attachment::host, ordering.enqueue(0, 1)});
  issue(0);
  host(Touch::write, kManaged);
  EXPECT_EQ(kinds(), std::vector{FaultKind::managed_access});
}

TEST_F(TrackerTest, AManagedAccessNamesTheAttachConcerned) {
  constexpr Index kAttachSite = 77;
  const Node attach = ordering.enqueue(0, 1);
  tracker.attach(kManaged.address, {Attachment::stream, attach, AttachedBy::request, kAttachSite});
  ordering.observe(0, attach);
  run(issue(0), Touch::read, kManaged);
  issue(1);
  host(Touch::write, kManaged);
  ASSERT_EQ(std::ranges::count(kinds(), FaultKind::managed_access), 2);
  for (const Fault& fault : reports.faults) {
    if (fault.kind != FaultKind::managed_access) continue;
    EXPECT_EQ(fault.sites.back(), kAttachSite) << fault.message;
  }
}

TEST_F(TrackerTest, AnotherThreadsLaterLaunchCouldHaveComeFirst) {
  host(Touch::write, kManaged, 1);
  issue(0);
  EXPECT_EQ(kinds(), std::vector{FaultKind::managed_access});
}

}  // namespace
}  // namespace overlap::vgpu
