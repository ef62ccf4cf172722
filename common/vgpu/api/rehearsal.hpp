#pragma once

#include <memory>
#include <span>
#include <vector>

#include "labkit/rehearsed_step.hpp"
#include "vgpu/api/command.hpp"
#include "vgpu/api/graph.hpp"

namespace overlap::vgpu::api {

/// The virtual GPU's side of labkit::rehearse(): it lists launches, so that they need not run.
class Rehearsal {
 public:
  void begin(std::shared_ptr<Function> kernel);
  /// The steps last until the next rehearsal begins.
  std::span<const labkit::RehearsedStep> end();

  /// These list what a call issues during a rehearsal, and say whether it is to be left undone.
  bool skips(const Command& command);
  bool skips(const Executable& graph);

 private:
  bool is_rehearsed_launch(const Command& command) const;
  void list(const Command& command);

  std::shared_ptr<Function> kernel_;  ///< Null between rehearsals.
  std::vector<labkit::RehearsedStep> steps_;
  int calls_ = 0;
};

}  // namespace overlap::vgpu::api
