#pragma once

#include <string>

#include "analysis/analysis.hpp"
#include "report/json.hpp"
#include "report/style.hpp"

namespace overlap {

/// All that `overlap explain` prints: the program's output, the timeline, the findings, the
/// headroom, and what limits the report.
std::string explanation_text(const Trace& trace, Window window, const Analysis& analysis,
                             const Style& style);

Json explanation_json(const Trace& trace, const Analysis& analysis);

}  // namespace overlap
