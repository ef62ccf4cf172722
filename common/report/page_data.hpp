#pragma once

#include <string>

#include "analysis/finding.hpp"
#include "report/chart.hpp"

namespace overlap {

/// The JSON that page/timeline.js draws; its `PageData` type describes it.
std::string page_data(const Trace& trace, Window window, const Chart& chart,
                      const std::vector<Finding>& findings);

/// The id of the element that shows a source line; empty if the file is not in the trace.
std::string line_id(const Trace& trace, const std::string& file, int line);

}  // namespace overlap
