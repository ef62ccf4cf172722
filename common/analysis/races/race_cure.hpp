#pragma once

#include "analysis/finding.hpp"
#include "analysis/races/race.hpp"

namespace overlap::analysis {

/// Gives the finding the cure that fits this program. If the program tried to order the two, it
/// says why that failed, and blames the line to mend. Returns whether it found such a line.
bool fit_cure(Finding& finding, const Trace& trace, const Race& race, const Contest& contest);

}  // namespace overlap::analysis
