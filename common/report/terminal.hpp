#pragma once

#include <string>
#include <vector>

#include "analysis/finding.hpp"
#include "analysis/headroom.hpp"
#include "report/style.hpp"
#include "trace/trace.hpp"

namespace overlap {

/// Findings for a terminal, each with its lines quoted from `sources` and its cure. Empty for none.
std::string findings_text(const std::vector<Finding>& findings, const std::vector<Source>& sources,
                          const Style& style);

/// The kernels' occupancy, the idle shares, and whether more streams would help.
std::string headroom_text(const Headroom& headroom, const Style& style);

}  // namespace overlap
