#pragma once

namespace overlap::record {

/// Has CUPTI report the device's work, lazy loads and NVTX ranges.
void record_activities();

/// Journals the work that has ended; or, as the program is ending, the unfinished work too.
void flush_activities(bool ending);

}  // namespace overlap::record
