// Every wait for an event in a run, with the record that it found and the work behind it.
#pragma once

#include <vector>

#include "analysis/model/run.hpp"
#include "trace/trace.hpp"

namespace overlap::analysis {

struct EventWait {
  Index call = kNone;
  bool found_record = false;
  Index later_record = kNone;  ///< The event's first record, if that came after the wait.
  Index guarded_work = kNone;  ///< The first call that issued work behind the wait.
  bool record_follows_guarded_work = false;
  /// The last work before that record in its stream, unless the host had waited for it.
  Index recorded_work = kNone;
  /// The waits next to it, from the same line, left no work at all to wait for.
  bool is_spare = false;

  /// Work was issued behind the wait before the event was recorded, if it ever was.
  bool guards_work() const {
    return guarded_work != kNone && (later_record == kNone || guarded_work < later_record);
  }
};

/// One line of source has a site for each caller, and for each copy that the compiler made of it.
class SourceLines {
 public:
  explicit SourceLines(const Trace& trace) : trace_(trace), lines_(lines_of_sites(trace)) {}

  Index of(Index call) const {
    const Index site = call == kNone ? kNone : trace_.calls[call].site;
    return site == kNone ? kNone : lines_[site];
  }

 private:
  const Trace& trace_;
  std::vector<Index> lines_;
};

std::vector<EventWait> event_waits(const Trace& trace, const SourceLines& lines);

}  // namespace overlap::analysis
