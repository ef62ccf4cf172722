#pragma once

#include <string>

namespace overlap {

/// What follows the last slash.
inline std::string file_name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace overlap
