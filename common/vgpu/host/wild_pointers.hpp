#pragma once

namespace overlap::vgpu::host {

/// Reports a host access to unmapped memory as out-of-bounds at its line, unless the program
/// handles that signal itself.
void catch_wild_pointers();

}  // namespace overlap::vgpu::host
