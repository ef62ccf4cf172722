#pragma once

#include "trace/trace.hpp"

namespace overlap {

/// Resolves each site's stack to the user's own line, or to a function's name where the binary has
/// no debug information, and copies the files that sites point into to Trace::sources.
/// The program's binaries must still exist.
void symbolize(Trace& trace);

}  // namespace overlap
