#pragma once

#include <string>
#include <vector>

#include "course/workbench.hpp"

namespace overlap {

/// Why a compiled answer needs a person's look, or empty. An exercise has no need to open files,
/// start processes, make system calls, or use or replace the symbols of the tool and the harness.
std::string reason_to_hold(const std::string& object, const std::vector<std::string>& given);

/// Adds the flags that keep what an honest answer never calls out of its object.
Flags for_vetting(Flags flags);

/// Holds such an answer for review.
class VettingWorkbench : public Workbench {
 public:
  std::string compile(const Lab& lab, const Answer& answer, const Flags& flags,
                      const Target& target, const std::string& folder) const override;
  void vet(const std::string& object, const std::vector<std::string>& given) const override;
};

}  // namespace overlap
