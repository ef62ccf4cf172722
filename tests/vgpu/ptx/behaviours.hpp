#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "trace/whole_file.hpp"
#include "vgpu/ptx/rig.hpp"

namespace overlap::ptx {

inline Image behaviours_image() { return read_image_file(read_file(BEHAVIOURS_IMAGE)); }

/// The kernels of programs/behaviours.cu.
class Behaviours : public testing::Test, public Rig {
 protected:
  Behaviours() : Rig(behaviours_image()) {}

  /// Whether that line of the source carries the comment `// [mark]`.
  static testing::AssertionResult is_marked(const SourceLine& source, const std::string& mark) {
    const std::string text = read_file(BEHAVIOURS_SOURCE);
    const auto before = text.begin() + static_cast<std::ptrdiff_t>(text.find("// [" + mark + "]"));
    const auto line = 1 + std::count(text.begin(), before, '\n');
    if (source.file.ends_with("behaviours.cu") && source.line == line)
      return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << source.file << ':' << source.line << " is not line " << line;
  }
};

}  // namespace overlap::ptx
