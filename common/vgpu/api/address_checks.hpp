// Mistakes in a copy's or a set's addresses that CUDA returns no error for.
#pragma once

#include "vgpu/api/command.hpp"

namespace overlap::vgpu::api {

/// Notes the operation's use of its allocations. Memory that is freed, or just past an allocation,
/// ends the program. A direction that names the wrong side is reported.
void check_addresses(const Placement& place, const Copy& copy);
void check_addresses(const Placement& place, const Fill& fill);

}  // namespace overlap::vgpu::api
