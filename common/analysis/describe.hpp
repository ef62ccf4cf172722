#pragma once

#include <string>

#include "analysis/finding.hpp"
#include "trace/trace.hpp"

namespace overlap {

/// An operation's short name: a kernel's own, or such as "upload of 4 MiB".
std::string describe(const Trace& trace, const Operation& operation);

/// A kernel's name without its return type, namespaces and template arguments.
std::string short_name(const Kernel& kernel);

/// Empty if the site is kNone.
Location location_of(const Trace& trace, Index site);

/// Adds the site to the finding's locations, unless it is unknown or there already.
void add_location(Finding& finding, const Trace& trace, Index site);

}  // namespace overlap
