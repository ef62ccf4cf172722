#pragma once

#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace overlap::record {

/// The program's call that a thread is inside. The runtime serves one with several driver calls.
struct OpenCall {
  Call call;
  Index index = kNone;  ///< Once it is in the journal.
  std::vector<ByteRange> ranges;
  bool per_thread = false;  ///< Stream 0 is the thread's own.
  bool captured = false;    ///< It adds to a graph, and runs nothing now.
};

/// What an entry point of the driver means. Each step takes CUPTI's struct of its parameters.
struct DriverCall {
  using Step = void (*)(OpenCall& open, void* parameters);

  std::string_view entry;
  CallKind kind;
  Step identify;       ///< Before it runs: finds its stream and event.
  Step before;         ///< Then, once the call is in the journal. May be null.
  Step after_success;  ///< Finds its ranges, and notes what it created. May be null.
};

/// Null for an entry point that has no bearing on overlap.
const DriverCall* find_driver_call(std::string_view entry);

}  // namespace overlap::record
