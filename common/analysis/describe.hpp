#pragma once

#include <string>

#include "trace/trace.hpp"

namespace overlap {

/// An operation's short name: a kernel's own, or such as "upload of 4 MiB".
std::string describe(const Trace& trace, const Operation& operation);

}  // namespace overlap
