#pragma once

#include "vgpu/scheduler/profile.hpp"
#include "vgpu/scheduler/task.hpp"

namespace overlap::vgpu {

/// The driver runs a set or a copy within the device as a kernel, which needs room on the SMs like
/// any other. This gives such a task its shape, blocks and grid.
void add_copy_kernel(const Profile& profile, Task& task);

}  // namespace overlap::vgpu
