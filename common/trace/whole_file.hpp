#pragma once

#include <string>
#include <string_view>

namespace overlap {

/// Throws std::system_error, naming the file, if it cannot be read.
std::string read_file(const std::string& path);

/// Replaces the file in one step, so that an interrupt leaves the old one or the new one.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace overlap
