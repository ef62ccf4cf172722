#pragma once

#include "analysis/verdict.hpp"
#include "course/lab.hpp"

namespace overlap {

/// Fills in the points, the score and the lab's verdict from its criteria's verdicts.
void score_lab(const Lab& lab, LabResult& result);

}  // namespace overlap
