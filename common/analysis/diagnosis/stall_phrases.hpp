#pragma once

#include <string>
#include <string_view>

#include "analysis/diagnosis/stall.hpp"

namespace overlap::analysis {

/// One stall to describe, and the phrases that the rules build their messages from.
class StallPhrases {
 public:
  StallPhrases(const RunModel& its_model, const StallGroup& its_group, const Stall& example);

  /// Such as "`scale`" or "the upload of 4 MiB".
  std::string noun(Node node) const;
  /// Such as "`scale` (line 12)".
  std::string mention(Node node) const;
  /// The delayed operation, to begin a sentence in a finding that stands at its line.
  std::string subject() const;
  /// The same with its line, and "in another stream" if the blocker's is not its own.
  std::string delayed_work() const;
  /// What a waiting call did, to follow "It ".
  std::string host_wait() const;
  /// Whether all of the delayed kernel waited, and not only some of its blocks.
  bool started_late() const;
  /// What a kernel that lacked room did, to follow the subject: "waited 2 ms".
  std::string kernel_wait() const;
  /// The blamed line's stream argument, such as "`streams[i]`". Empty if it shows none.
  std::string passed_stream() const;
  /// Whether the program calls that function anywhere, and so need not be told of it.
  bool program_calls(std::string_view function) const;
  /// A sentence, with a space before it, on a cure that was tried and lost. Otherwise empty.
  std::string rejected(const Cure& cure, std::string_view name) const;
  /// The cure for a call that Thrust made, if the blamed line shows one; otherwise `usual_fix`.
  std::string thrust_fix_or(const std::string& usual_fix) const;

  const RunModel& model;
  const Run& run;
  const StallGroup& group;
  const Stall& stall;
  const Step& step;  ///< The one to blame.
  const CallKind call_kind;
  const Location location;  ///< Of that step.
  const std::string call;   ///< Such as "`cudaFree`".
  const std::string delay;  ///< Such as "1.24 ms".
};

}  // namespace overlap::analysis
