#pragma once

/// @file
/// Verdicts on a given kernel that runs once for each of several jobs, and on predictions.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/judge.hpp"
#include "labkit/statistics.hpp"

namespace overlap::judge {

/// Each `learner` sample ran the kernel `launches` times, for at least `least_ms` each. A kernel
/// that waits on the clock stands for real work, so a quicker one in its place is no answer.
inline void expect_given_work(std::string_view kernel, std::size_t launches, double least_ms) {
  for (const Sample& sample : samples("learner")) {
    const Operations all = sample.kernels(kernel);
    const auto ran = static_cast<std::size_t>(std::count_if(
        all.begin(), all.end(), [&](auto* launch) { return span_ms({launch}) > 0.9 * least_ms; }));
    if (ran != launches) {
      fail(fmt::format("the given kernel {} ran {} times, not {}", kernel, ran, launches));
    }
  }
}

/// No `learner` launch gave the kernel, which takes two pointers, the same array for both.
inline void expect_not_in_place(std::string_view kernel) {
  for (const Sample& sample : samples("learner")) {
    for (const Operation* launch : sample.kernels(kernel)) {
      const std::vector<ByteRange>& pointers = launch->ranges;
      if (pointers.size() != 2 || pointers[0].address != pointers[1].address) continue;
      fail(
          fmt::format("the given kernel {} must not get one array as both `in` and `out`", kernel));
    }
  }
}

/// Each launch of the kernel ran beside the one before it, for the threshold's share of its time.
inline void expect_each_beside_the_last(std::string_view kernel) {
  expect_share(fmt::format("of the least overlapped {} ran beside the one before it", kernel),
               [kernel](const Sample& sample) {
                 const Operations launches = sample.kernels(kernel);
                 double least = launches.size() < 2 ? 0 : 1;
                 for (std::size_t i = 1; i < launches.size(); ++i) {
                   least = std::min(least, overlap_share({launches[i - 1]}, {launches[i]}));
                 }
                 return least;
               });
}

/// Whether `predicted` is close to what the phase measured. A threshold of 0.9 allows 10%.
inline bool predicts(double predicted, std::string_view phase_name, const Measure& measure) {
  std::vector<double> closeness;
  for (const Sample& sample : samples(phase_name))
    closeness.push_back(labkit::accuracy(predicted, measure(sample)));
  return reaches(closeness, threshold());
}

/// predicts() held for every one of the trials.
inline void expect_all_predicted(std::size_t right, std::size_t trials) {
  expect(trials > 0 && right == trials, fmt::format("{} of {} predictions within {:.0f}%", right,
                                                    trials, 100 * (1 - threshold())));
}

}  // namespace overlap::judge
