#pragma once

#include <optional>

#include "trace/trace.hpp"

namespace overlap::analysis {

/// A race that a wait could cure, placed among the calls of the run.
struct Race {
  Index earlier = kNone;       ///< The operation that was issued first.
  Index later = kNone;         ///< The other one, or kNone for an access by the host.
  Index earlier_call = kNone;  ///< A wait must come after this call...
  Index deadline = kNone;      ///< ...and before this one, which may lie just past the last.
  Index waiter = kNone;        ///< The later operation's stream, or kNone for the host.
  Index thread = 0;            ///< That issued the later operation or, failing that, the earlier.
};

/// Nothing for another kind of fault, or where the host's access came before the operation's call.
std::optional<Race> race_of(const Trace& trace, const Fault& fault);

/// Whether the host meets a blocking copy of its own memory. The thread that calls such a copy is
/// held until the copy has done with that memory, so the access is another thread's.
bool meets_other_threads_copy(const Trace& trace, const Race& race);

/// Whether it is a race in which the earlier side happened to end before the later began.
bool is_hidden_race(const Trace& trace, const Fault& fault);

/// For a hidden race of the trace, a later round at the same places that showed. Else the fault.
const Fault& telling_round(const Trace& trace, const Fault& fault);

/// Whether it is a race in which the later side was over before the earlier began.
bool is_reversed_race(const Trace& trace, const Fault& fault);

/// The first call that was entered at that time or later.
Index first_call_from(const Trace& trace, Nanoseconds time);

}  // namespace overlap::analysis
