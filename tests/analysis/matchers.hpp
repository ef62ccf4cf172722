#pragma once

#include <gtest/gtest.h>

#include "analysis/script.hpp"

namespace overlap {

inline void PrintTo(const Finding& finding, std::ostream* out) {
  *out << name_of(finding.cause) << ", " << finding.lost_ms.value_or(0)
       << " ms: " << finding.message;
}

/// Expects exactly one finding, with this cause, these lines and about this loss, and returns it.
inline Finding expect_only(const std::vector<Finding>& findings, Cause cause,
                           const std::vector<int>& lines, std::optional<double> lost_ms = {}) {
  EXPECT_EQ(findings.size(), 1U) << testing::PrintToString(findings);
  if (findings.empty()) return {};
  const Finding& finding = findings.front();
  EXPECT_EQ(name_of(finding.cause), name_of(cause));
  EXPECT_EQ(lines_of(finding), lines);
  EXPECT_NEAR(finding.lost_ms.value_or(-1), lost_ms.value_or(-1), 0.03 * lost_ms.value_or(0));
  EXPECT_FALSE(finding.fix.empty());
  return finding;
}

inline void expect_none(const std::vector<Finding>& findings) {
  EXPECT_TRUE(findings.empty()) << testing::PrintToString(findings);
}

inline void expect_mentions(const std::string& text, const std::string& part) {
  EXPECT_NE(text.find(part), std::string::npos) << '"' << part << "\" is not in: " << text;
}

}  // namespace overlap
