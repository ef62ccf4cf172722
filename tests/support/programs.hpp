#pragma once

#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace overlap {

/// A file of the repository, by its path from the top.
std::string repository_file(const std::string& path);

/// Builds a CUDA file for a --device, runs it, and returns its trace. Each build is done once.
/// `source` is absolute, or a path from the top of the repository.
Trace run_on(const std::string& device, const std::string& source,
             const std::vector<std::string>& arguments = {},
             const std::vector<std::string>& nvcc_flags = {},
             const std::vector<std::string>& environment = {});

inline Trace run_on_virtual(const std::string& source,
                            const std::vector<std::string>& arguments = {},
                            const std::string& profile = "h100",
                            const std::vector<std::string>& nvcc_flags = {},
                            const std::vector<std::string>& environment = {}) {
  return run_on("virtual:" + profile, source, arguments, nvcc_flags, environment);
}

/// The exit status that Meson counts as a skip.
inline constexpr int kMesonSkip = 77;

/// Whether `--device gpu` works here.
bool has_gpu();

}  // namespace overlap
