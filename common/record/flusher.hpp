#pragma once

namespace overlap::record {

/// From now on calls `flush(false)` a few times a second, and `flush(true)` when the program exits
/// or a signal that it does not handle is about to end it. Call it once.
void keep_flushing(void (*flush)(bool ending));

}  // namespace overlap::record
