#pragma once

#include "analysis/costs.hpp"

namespace overlap::analysis {

/// Says what happened, where, and how to cure it.
Finding finding_of(const Evidence& evidence, const Culprit& culprit);

}  // namespace overlap::analysis
