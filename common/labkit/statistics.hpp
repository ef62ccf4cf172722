/// @file
/// What to report of repeated timings. Needs no GPU.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace labkit {

/// The middle and the width of a set of timings. One wild sample in many moves neither.
struct Timing {
  double median_ms = 0;  ///< The figure to quote.
  double low_ms = 0;     ///< The 5th percentile.
  double high_ms = 0;    ///< The 95th percentile.

  /// From the 5th to the 95th percentile, as a share of the median.
  double spread() const { return median_ms > 0 ? (high_ms - low_ms) / median_ms : 0; }
};

/// Summarises at least one sample. A percentile between two samples is interpolated.
inline Timing summarize(std::vector<double> samples_ms) {
  if (samples_ms.empty()) throw std::runtime_error("there are no samples: take at least one");
  std::sort(samples_ms.begin(), samples_ms.end());
  const std::size_t last = samples_ms.size() - 1;
  const auto percentile = [&](double share) {
    const double rank = share * static_cast<double>(last);
    const auto below = static_cast<std::size_t>(rank);
    const double step = samples_ms[std::min(below + 1, last)] - samples_ms[below];
    return samples_ms[below] + (rank - static_cast<double>(below)) * step;
  };
  return {percentile(0.5), percentile(0.05), percentile(0.95)};
}

/// How near an estimate is to a positive truth: 1 if exact, 0.9 if 10% off, and never below 0.
inline double accuracy(double estimate, double truth) {
  const double error = (estimate > truth ? estimate - truth : truth - estimate) / truth;
  return error < 1 ? 1 - error : 0;  // Written so that NaN gives 0.
}

}  // namespace labkit
