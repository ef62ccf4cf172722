#pragma once

#include <vector>

#include "analysis/describe.hpp"
#include "analysis/finding.hpp"
#include "analysis/headroom.hpp"
#include "analysis/window.hpp"
#include "trace/trace.hpp"

namespace overlap {

struct Analysis {
  std::vector<Finding> findings;  ///< Errors, warnings, then notes; the costliest of each first.
  Headroom headroom;
};

/// Explains what kept the window's operations from overlapping. A wait after which the window
/// issues nothing more is no finding.
Analysis analyse(const Trace& trace, Window window = {});

/// Only the errors, which costs far less.
std::vector<Finding> errors(const Trace& trace, Window window = {});

}  // namespace overlap
