#pragma once

namespace overlap::record {

/// Has CUPTI call back around the program's runtime and driver calls, and records each as a Call.
void record_api_calls();

}  // namespace overlap::record
