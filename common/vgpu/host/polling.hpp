#pragma once

#include "trace/trace.hpp"

/// Tells a loop that only waits from one that works, and skips the first forward.
namespace overlap::vgpu::host {

struct Poll {
  Nanoseconds cost = 0;
  const void* flag = nullptr;
  bool is_clock = false;
  bool is_on_device = false;  ///< It waits for the device, so it is a deadlock if that cannot act.
};

/// Charges the thread for one look, and lets others catch up. Returns whether it has done
/// nothing else since its last look.
bool poll(const Poll& look);

/// The thread did something other than wait.
void note_progress();

}  // namespace overlap::vgpu::host
