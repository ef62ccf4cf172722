#pragma once

#include "trace/trace.hpp"

namespace overlap {

/// Throws unless every index lies in its table and every figure is in range, so that readers need
/// not check. A call always has a name; an operation always has a call and a stream, and a kernel
/// its Kernel.
void validate(const Trace& trace);

}  // namespace overlap
