#pragma once

#include <string>

#include "analysis/suspects.hpp"

namespace overlap::analysis {

/// What to change in the program, in words for someone who knows only basic CUDA.
std::string remedy(const Evidence& evidence, Cause cause, const Hold& hold);

}  // namespace overlap::analysis
