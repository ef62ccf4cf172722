#pragma once

#include <string>
#include <vector>

#include "course/workbench.hpp"

namespace overlap {

/// Why a compiled answer needs a person's look, or empty. An exercise has no need to open files,
/// start processes, make system calls, or use or replace the symbols of the tool and the harness.
std::string reason_to_hold(const std::string& object, const std::vector<std::string>& given);

/// Holds such an answer for review.
class VettingWorkbench : public Workbench {
 public:
  void vet(const std::string& object, const std::vector<std::string>& given) const override;
};

}  // namespace overlap
