#pragma once

#include <string_view>

namespace overlap {

/// Whether a file belongs to the system, the CUDA toolkit or labkit, so that no line of it is
/// blamed.
inline bool is_library_header(std::string_view path) {
  const auto has = [path](std::string_view part) { return path.find(part) != path.npos; };
  if (path.ends_with(".cu")) return false;
  for (const char* folder :
       {"/usr/include/", "/usr/lib/", "/usr/local/cuda", "/include/c++/", "-linux/include/",
        "/bin/../include/", "/bin/..//include/", "/include/cuda", "/include/crt/", "/cccl/",
        "/thrust/", "/cub/", "/labkit/"}) {
    if (has(folder)) return true;
  }
  return false;
}

}  // namespace overlap
