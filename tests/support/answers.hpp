#pragma once

#include <string>
#include <vector>

#include "course/files.hpp"
#include "course/lab.hpp"
#include "support/programs.hpp"

namespace overlap {

/// What the tests know of a lab: answers, and runs recorded on a real GPU.
inline std::string test_folder(const Lab& lab) { return repository_file("tests/labs/" + lab.name); }

/// The paths of the lab's "right" or "wrong" answers.
inline std::vector<std::string> known_answers(const Lab& lab, const std::string& kind) {
  const std::string folder = test_folder(lab) + "/" + kind + "/";
  std::vector<std::string> paths = names_in(folder);
  for (std::string& path : paths) path.insert(0, folder);
  return paths;
}

}  // namespace overlap
