#pragma once

#include <cstddef>
#include <string>

namespace overlap {

/// A larger member is cut off just past this, so that it is seen to be too large.
inline constexpr std::size_t kMostMemberBytes = std::size_t{32} << 20;

struct ArchiveLimits {
  std::size_t bytes = 0;
  std::size_t members = 0;
};

bool is_archive_name(const std::string& name);

/// Unpacks into a new folder, and nowhere else. Throws, before unpacking anything, if the archive
/// is unreadable or past the limits. Returns false if some member could not be unpacked.
bool unpack(const std::string& archive, const std::string& folder, ArchiveLimits limits);

}  // namespace overlap
