#include "course/grading/archive.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "course/files.hpp"
#include "course/grading/pattern.hpp"
#include "course/process.hpp"

namespace overlap {
namespace {

constexpr int kUnpackSeconds = 60;

/// bsdtar refuses members that lead out of its folder, by `..`, a root or a link.
Command bsdtar(const char* action, const std::string& archive) {
  return {.arguments = {"bsdtar", action, "--file", absolute_path(archive), "--numeric-owner"},
          .environment = {"LC_ALL=C.UTF-8"},
          .cpu_limit_s = kUnpackSeconds};
}

}  // namespace

bool is_archive_name(const std::string& name) {
  static const Pattern kArchive("\\.(zip|7z|rar|tar|tgz|tar\\.[a-z0-9]+)$", REG_ICASE);
  return kArchive.finds(name);
}

bool unpack(const std::string& archive, const std::string& folder, ArchiveLimits limits) {
  const ProcessResult listing = run_process(bsdtar("-tv", archive));
  throw_if_interrupted();
  std::size_t bytes = 0;
  std::size_t members = 0;
  std::istringstream lines(listing.output);
  for (std::string line; std::getline(lines, line); ++members) {
    std::string skipped;
    std::size_t size = 0;
    std::istringstream(line) >> skipped >> skipped >> skipped >> skipped >> size;
    bytes += std::min(size, kMostMemberBytes + 1);
  }
  if (bytes > limits.bytes || members > limits.members || !listing.cause.empty()) {
    throw std::runtime_error(fmt::format("{} is too large: the limit is {} MiB in {} files",
                                         file_name_of(archive), limits.bytes >> 20,
                                         limits.members));
  }
  if (members == 0 && !listing.succeeded()) {
    throw std::runtime_error(file_name_of(archive) + " is damaged, or is not an archive");
  }
  Command extract = bsdtar("-x", archive);
  extract.arguments.insert(extract.arguments.end(), {"--no-same-owner", "--no-same-permissions"});
  extract.directory = make_folder(folder);
  extract.restraints.file_bytes = kMostMemberBytes + 1;
  const bool whole = run_process(extract).succeeded();
  throw_if_interrupted();
  return whole;
}

}  // namespace overlap
