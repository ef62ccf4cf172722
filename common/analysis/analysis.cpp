#include "analysis/analysis.hpp"

#include <algorithm>

#include "analysis/bounds.hpp"
#include "analysis/wording.hpp"

namespace overlap {

Analysis analyse(const Trace& trace, Window window) {
  const analysis::Evidence evidence(trace, window);
  std::vector<Finding> findings = errors(trace, window);
  for (const analysis::Culprit& culprit : find_culprits(evidence, find_suspects(evidence))) {
    findings.push_back(finding_of(evidence, culprit));
  }
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return a.severity != b.severity ? a.severity < b.severity : a.lost_ms > b.lost_ms;
  });
  return {std::move(findings), headroom_of(evidence)};
}

}  // namespace overlap
