#include "analysis/survived_calls.hpp"

namespace overlap {

void excuse_survived_calls(PartResult& part) {
  if (part.has(Verdict::fail) || part.has(Verdict::inconclusive)) return;
  for (Finding& finding : part.findings) {
    if (finding.cause != Cause::failed_call || finding.severity != Severity::error) continue;
    finding.severity = Severity::warning;
    finding.message += " Nothing that this part checks was harmed, so it costs no points.";
  }
}

}  // namespace overlap
