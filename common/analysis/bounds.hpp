#pragma once

#include "analysis/headroom.hpp"
#include "analysis/what_if.hpp"

namespace overlap::analysis {

/// Works out how fast the same operations could be, and what stands in the way.
Headroom headroom_of(const Evidence& evidence);

}  // namespace overlap::analysis
