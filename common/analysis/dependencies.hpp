#pragma once

#include "analysis/run.hpp"

namespace overlap::analysis {

/// The host used an operation's memory on its way to a call.
struct Need {
  Node node = kNone;
  Nanoseconds lead = 0;  ///< How long before the call.
};

/// What the work itself requires, however the program chose to order it. The virtual GPU knows
/// this from the bytes touched. On a real one it is inferred from pointers and timing.
struct Dependencies {
  explicit Dependencies(const Run& run);

  bool directly(Node later, Node earlier) const;

  Lists<Node> of_node;
  /// Downloads that a loop reads as it goes, and could as well read later. They are no Need.
  std::set<Node> collected;
  Lists<Need> of_step;
};

}  // namespace overlap::analysis
