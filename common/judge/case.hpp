#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/protocol.hpp"
#include "trace/trace.hpp"

namespace overlap::judge {

/// What the one case that this process runs is given, and what it has said so far.
struct Case {
  double threshold = 0;
  std::uint32_t seed = 0;
  double scale = 1;
  std::vector<std::string> folders;
  std::vector<Trace> traces;

  std::vector<std::string> passed;
  std::vector<std::string> failed;
  std::string illustration;
  std::optional<Answer> withheld;  ///< Why there is no verdict, with the reason in `reason`.
  std::string reason;
};

Case& current_case();

/// Ends the case without a verdict.
[[noreturn]] void withhold(Answer answer, const std::string& reason);

/// The number that the harness wrote under that name in one folder.
double number_in(const std::string& folder, std::string_view name);

}  // namespace overlap::judge
