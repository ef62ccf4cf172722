// A lab's checks in small, for judge_test.cpp to ask.

#include "judge/judge.hpp"
#include "judge/leaks.hpp"

using namespace overlap::judge;

TEST(part, values) {
  expect_values<char>("letters", 3, [](std::size_t i) { return 'a' + i; });
}

TEST(part, overlap) {
  expect_share("together", [](const Sample& sample) {
    return overlap_share(sample.kernels("first"), sample.kernels("second"));
  });
}

TEST(part, ordering) { expect_no_ordering_errors(); }

TEST(part, speed) { expect_gain(); }

TEST(part, memory) { expect_memory_released("learner"); }

TEST(part, everything) { expect_all_released("learner"); }
