#pragma once

#include <iosfwd>
#include <vector>

#include "analysis/finding.hpp"
#include "analysis/window.hpp"
#include "trace/trace.hpp"

namespace overlap {

/// Writes the window in the Trace Event format, which Perfetto opens. It streams, so any size fits.
void write_perfetto(std::ostream& out, const Trace& trace, Window window,
                    const std::vector<Finding>& findings);

}  // namespace overlap
