#pragma once

#include <cuda.h>

#include "record/driver_calls.hpp"

namespace overlap::record {

/// CUPTI does not report host functions, so these swap one for a wrapper that times it.
void time_host_function(const OpenCall& open, CUhostFn& function, void*& data);
void time_host_function(const OpenCall& open, CUstreamCallback& function, void*& data);

}  // namespace overlap::record
