#include "judge/judge.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

void expect_powers() {
  expect_values<std::uint32_t>("squares", kThreads,
                               [](std::size_t i) { return expected_power(seed(), 0, i); });
  expect_values<std::uint32_t>("cubes", kThreads,
                               [](std::size_t i) { return expected_power(seed(), 1, i); });
}

void expect_powers_from_both_modules() {
  expect_powers();
  for (const Sample& sample : samples("learner")) {
    if (sample.kernels("plugin").size() < 2) fail("both modules' kernels must be launched");
  }
}

}  // namespace

// No part is judged by its kernels' timestamps: kernels that take turns in two contexts seem to
// overlap. The total time cannot be fooled.

TEST(files, values) {
  expect_powers();
  expect_launched({"square", "cube"});
}
TEST(files, ordering) { expect_no_ordering_errors(); }
TEST(files, speed) { expect_gain(); }

TEST(modules, values) { expect_powers_from_both_modules(); }
TEST(modules, ordering) { expect_no_ordering_errors(); }
TEST(modules, speed) { expect_gain(); }

TEST(plugins, values) { expect_powers_from_both_modules(); }
TEST(plugins, ordering) { expect_no_ordering_errors(); }
TEST(plugins, speed) { expect_gain(); }
