#pragma once

#include <string>
#include <vector>

#include "course/lab.hpp"

namespace overlap {

/// Copies the labs, with their starters as the exercises, into a new or empty folder.
void lay_out_labs(const std::vector<Lab>& labs, const std::string& folder);

/// The students' copy: those labs, the tool's source, and a rubric that fixes how they are graded.
/// It holds no solution, test or history.
void write_handout(const std::vector<Lab>& labs, const std::string& device,
                   const std::string& folder);

/// The names that write_autograder takes.
std::vector<std::string> autograder_platforms();

/// A course system's bundle for one lab: a zip if `path` ends in .zip, and else a folder.
void write_autograder(const std::string& platform, const Lab& lab, const std::string& device,
                      const std::string& path);

}  // namespace overlap
