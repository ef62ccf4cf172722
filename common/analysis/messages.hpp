#pragma once

#include <string>

#include "analysis/suspects.hpp"

namespace overlap::analysis {

/// What happened at one of the suspect's holds, with the evidence in numbers.
std::string message_for(const Evidence& evidence, const Suspect& suspect, const Hold& hold);

}  // namespace overlap::analysis
