#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "record/allocations.hpp"
#include "record/api_name.hpp"
#include "record/flusher.hpp"
#include "record/stack_memo.hpp"

namespace overlap::record {
namespace {

TEST(ApiName, DropsVersionsAndNotesPerThreadStreams) {
  const ApiName driver("cuMemcpyHtoDAsync_v2_ptsz");
  EXPECT_EQ(driver.entry, "cuMemcpyHtoDAsync_v2");
  EXPECT_EQ(driver.plain, "cuMemcpyHtoDAsync");
  EXPECT_TRUE(driver.per_thread);
  EXPECT_EQ(ApiName("__cudaLaunchKernel_ptsz_v13000").plain, "cudaLaunchKernel");
  EXPECT_FALSE(ApiName("cudaMemcpy_v3020").per_thread);
}

TEST(Allocations, FindsPointersInsideAStructAndNoNumbers) {
  Allocations allocations;
  allocations.add({0x7000, 0x100});
  allocations.add({0x9000, 0x100});
  allocations.remove(0x9000);
  const std::uint64_t argument[] = {42, 0x7010, 0x6fff, 0x7100, 0x7101, 0x9000};
  std::vector<ByteRange> found;
  allocations.find_pointers(std::as_bytes(std::span(argument)), found);
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].address, 0x7010U);
  EXPECT_EQ(found[1].address, 0x7100U);
}

TEST(Condense, KeepsEveryByteCovered) {
  std::mt19937_64 random(1);
  std::vector<ByteRange> ranges(500);
  for (ByteRange& range : ranges) range = {random() % (1ULL << 40), random() % 3 * 4096};
  std::vector<ByteRange> condensed = ranges;
  condense(condensed, 8);
  EXPECT_LE(condensed.size(), 8U);
  for (const ByteRange& range : ranges) {
    EXPECT_TRUE(std::any_of(condensed.begin(), condensed.end(), [&](const ByteRange& cover) {
      return cover.address <= range.address &&
             range.address + range.bytes <= cover.address + cover.bytes;
    }));
  }
}

/// Counts how often the memo has to unwind. The volatile copies rule out tail calls.
struct MemoUser {
  [[gnu::noinline]] Index inner() {
    const volatile Index site = memo.site([&] { return captures++; });
    return site;
  }
  [[gnu::noinline]] std::pair<Index, Index> from_two_lines() {
    const volatile Index first = inner();
    const volatile Index second = inner();
    return {Index{first}, Index{second}};
  }

  StackMemo memo;
  Index captures = 0;
};

TEST(StackMemo, TellsCallersApartAndUnwindsEachOnce) {
#ifndef __x86_64__
  GTEST_SKIP() << "stacks are only remembered on x86-64";
#endif
  MemoUser user;
  const volatile int rounds = 5;
  for (int i = 0; i < rounds; ++i) ASSERT_EQ(user.from_two_lines(), std::pair(0U, 1U));
  EXPECT_EQ(user.captures, 2U);
}

void say_flush(bool ending) { std::fputs(ending ? "last flush\n" : "flush\n", stderr); }

TEST(FlusherDeathTest, FlushesAtExit) {
  EXPECT_EXIT((keep_flushing(say_flush), std::exit(3)), testing::ExitedWithCode(3), "last flush");
}

TEST(FlusherDeathTest, FlushesAndStillDiesOfTheSignal) {
  for (const int signal : {SIGTERM, SIGABRT, SIGSEGV}) {
    EXPECT_EXIT((keep_flushing(say_flush), std::raise(signal)), testing::KilledBySignal(signal),
                "last flush");
  }
}

TEST(FlusherDeathTest, LeavesTheProgramsOwnHandlerAlone) {
  const auto run = [] {
    std::signal(SIGTERM, [](int) { _exit(7); });
    keep_flushing(say_flush);
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(7), "");
}

TEST(FlusherDeathTest, FlushesAsItGoes) {
  const auto run = [] {
    keep_flushing([](bool ending) { _exit(ending ? 1 : 0); });
    sleep(60);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace overlap::record
