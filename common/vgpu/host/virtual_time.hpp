#pragma once

#include <ctime>

#include "trace/trace.hpp"

namespace overlap::vgpu::host {

/// Reads the virtual clock as the program does, which takes time. Call it inside a ReplacedCall.
Nanoseconds read_clock();

/// The virtual time that a reading of any of the program's clocks stands for; kNever for null.
Nanoseconds deadline_at(const timespec* time);
Nanoseconds deadline_after(const timespec* duration);

}  // namespace overlap::vgpu::host
