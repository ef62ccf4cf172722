#pragma once

#include "analysis/verdict.hpp"

namespace overlap {

/// A failed call is judged by what it leaves undone. So where a part passes every criterion, this
/// makes its failed calls warnings, and says why they cost nothing.
void excuse_survived_calls(PartResult& part);

}  // namespace overlap
