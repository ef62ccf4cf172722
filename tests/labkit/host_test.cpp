#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "labkit/compare.hpp"
#include "labkit/options.hpp"
#include "labkit/random.hpp"
#include "labkit/statistics.hpp"

namespace labkit {
namespace {

Options options_from(std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), "harness");
  return parse_options(static_cast<int>(arguments.size()), arguments.data());
}

TEST(Statistics, InterpolatesPercentiles) {
  const Timing timing = summarize({30, 10, 20, 40});
  EXPECT_DOUBLE_EQ(timing.median_ms, 25);
  EXPECT_DOUBLE_EQ(timing.low_ms, 11.5);
  EXPECT_DOUBLE_EQ(timing.high_ms, 38.5);
  EXPECT_DOUBLE_EQ(timing.spread(), 27.0 / 25);
}

TEST(Statistics, IgnoresOneWildSampleInMany) {
  std::vector<double> samples(30, 2.0);
  samples.push_back(1000);
  EXPECT_EQ(summarize(samples).median_ms, 2);
  EXPECT_EQ(summarize(samples).spread(), 0);
}

TEST(Statistics, NeedsASample) {
  EXPECT_THROW(summarize({}), std::runtime_error);
  EXPECT_EQ(summarize({7}).high_ms, 7);
}

TEST(Statistics, AccuracyIsZeroForNonsense) {
  EXPECT_DOUBLE_EQ(accuracy(9, 10), 0.9);
  EXPECT_DOUBLE_EQ(accuracy(11, 10), 0.9);
  for (const double estimate : {-1.0, 25.0, double{NAN}, double{INFINITY}}) {
    EXPECT_EQ(accuracy(estimate, 10), 0) << estimate;
  }
}

TEST(Compare, ReportsTheFirstWrongElement) {
  const int values[] = {0, 1, 7, 3, 9};
  const auto index = [](std::size_t i) { return static_cast<int>(i); };
  EXPECT_EQ(compare(values, 5, index).describe(), "2 of 5 wrong; element 2 is 7, not 2");
  EXPECT_EQ(compare(values, 2, index).describe(), "all 2 right");
}

TEST(Compare, ToleranceIsRelativeForLargeValuesAndAbsoluteForSmall) {
  const auto near = [](float actual, float expected) {
    return compare(
               &actual, 1, [=](std::size_t) { return expected; }, 0.01)
        .ok();
  };
  EXPECT_TRUE(near(1005, 1000));
  EXPECT_FALSE(near(1020, 1000));
  EXPECT_TRUE(near(0.005F, 0));
  EXPECT_FALSE(near(0.02F, 0));
  EXPECT_FALSE(near(NAN, 0));
  EXPECT_FALSE(near(1, INFINITY));
}

TEST(Compare, IsExactForIntegersThatADoubleCannotTellApart) {
  const std::uint64_t value = std::uint64_t{1} << 60;
  EXPECT_FALSE(compare(&value, 1, [=](std::size_t) { return value + 1; }).ok());
}

TEST(Random, NeighbouringSeedsShareNoValues) {
  std::set<std::uint32_t> seen;
  for (std::uint32_t seed = 0; seed < 10; ++seed) {
    for (int i = 0; i < 100; ++i) seen.insert(random_bits(seed, i));
  }
  EXPECT_EQ(seen.size(), 1000U);
}

TEST(Random, FloatsFillTheUnitInterval) {
  std::vector<float> values(10000);
  fill_random(values.data(), values.size(), 5);
  const Timing spread = summarize({values.begin(), values.end()});
  EXPECT_NEAR(spread.low_ms, 0.05, 0.01);
  EXPECT_NEAR(spread.median_ms, 0.5, 0.02);
  EXPECT_LT(*std::max_element(values.begin(), values.end()), 1);
}

TEST(Options, ReadsEachFlag) {
  const Options options = options_from(
      {"--part", "a", "--seed", "4294967295", "--samples", "3", "--scale", "0.5", "--out", "b c"});
  EXPECT_EQ(options.part, "a");
  EXPECT_EQ(options.seed, 4294967295U);
  EXPECT_EQ(options.samples, 3);
  EXPECT_EQ(options.scale, 0.5);
  EXPECT_EQ(options.out, "b c");
}

TEST(Options, RefusesWhatItCannotUse) {
  const std::vector<std::vector<const char*>> bad = {
      {"--help"},         {"--part"},           {"--seed", "-1"},   {"--seed", "4294967296"},
      {"--samples", "0"}, {"--samples", "1.5"}, {"--scale", "nan"}, {"--scale", "1x"}};
  for (const auto& arguments : bad) {
    EXPECT_THROW(options_from(arguments), std::runtime_error) << arguments.back();
  }
}

}  // namespace
}  // namespace labkit
