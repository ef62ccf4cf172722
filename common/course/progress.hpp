#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/verdict.hpp"
#include "course/lab.hpp"

namespace overlap {

/// What the learner has done in one lab.
struct Progress {
  std::string verdict;  ///< Of the last check; empty before the first.
  double score = 0;
  bool ever_passed = false;
  std::string failed;                     ///< The last check's first failed "part.criterion".
  std::map<std::string, int> hints_seen;  ///< By "part.criterion".
};

/// Progress::failed, when the exercise did not compile.
inline constexpr const char* kFailedToBuild = "build";

Progress load_progress(const std::string& lab_name);

/// Reads, changes and replaces it as one step, whatever else is running.
void change_progress(const std::string& lab_name, const std::function<void(Progress&)>& change);

void record_check(const std::string& lab_name, const LabResult& result);

/// The cures of the errors and warnings in a check's first failing part. Each has one line, which
/// begins with all the places that need it.
std::string cures_in(const LabResult& result);

/// Those of the last check.
std::string load_cures(const std::string& lab_name);

/// The first lab on the route that has not been passed, or empty.
std::string next_lab(const std::vector<Lab>& route = labs_in_route_order());

}  // namespace overlap
