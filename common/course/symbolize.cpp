#include "course/symbolize.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "course/files.hpp"
#include "course/frames.hpp"
#include "course/process.hpp"

namespace overlap {
namespace {

/// Each offset's frames, innermost first.
using FramesByOffset = std::map<std::uint64_t, std::vector<Frame>>;

std::string normal_path(const std::string& path) {
  return std::filesystem::path(path).lexically_normal().string();
}

bool is_plain_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

/// Skipping these spares most of the time, and their frames are never the user's.
bool is_system_binary(const std::string& path) {
  constexpr std::array<std::string_view, 14> kStarts = {
      "libc.",    "libc-",       "libstdc++",   "libpthread", "libgomp",
      "ld-linux", "libcuda",     "libcupti",    "libcublas",  "libcufft",
      "libcudnn", "libcusolver", "libcusparse", "libcurand"};
  const std::string name = file_name_of(path);
  return std::any_of(kStarts.begin(), kStarts.end(),
                     [&](std::string_view start) { return name.starts_with(start); });
}

/// `place` is "FILE:LINE", perhaps with a note after it, and with question marks for unknowns.
Frame parse_frame(const std::string& function, const std::string& place) {
  Frame frame{.function = function == "??" ? "" : function};
  const std::size_t colon = place.rfind(':');
  if (colon != std::string::npos) frame.line = std::atoi(place.c_str() + colon + 1);
  if (frame.line > 0) frame.file = normal_path(place.substr(0, colon));
  return frame;
}

/// addr2line gives inlined code without a linkage name the name of the outermost function.
void clear_borrowed_name(std::vector<Frame>& frames) {
  if (frames.size() < 2) return;
  const std::string& outermost = frames.back().function;
  std::string& innermost = frames.front().function;
  if (innermost == outermost || innermost.find(outermost + '(') != std::string::npos) {
    innermost.clear();
  }
}

/// Given DWARF 5, addr2line 2.40 puts the first function of x.cu, at its right lines, in nvcc's
/// tmpxft_*-6_x.cudafe1.cpp. Another function usually tells x.cu's folder.
void restore_source_names(FramesByOffset& offsets) {
  constexpr std::string_view kEnding = ".cudafe1.cpp";
  std::map<std::string, std::string> paths;
  std::vector<Frame*> misnamed;
  for (auto& entry : offsets) {
    for (Frame& frame : entry.second) {
      paths.try_emplace(file_name_of(frame.file), frame.file);
      if (frame.file.ends_with(kEnding)) misnamed.push_back(&frame);
    }
  }
  for (Frame* frame : misnamed) {
    std::string name = file_name_of(frame->file);
    name.replace(name.size() - kEnding.size(), kEnding.size(), ".cu");
    if (name.starts_with("tmpxft_")) name.erase(0, name.find('_', name.find('-')) + 1);
    frame->file = paths.try_emplace(name, name).first->second;
  }
}

void resolve_offsets(const std::string& binary, FramesByOffset& offsets) {
  if (!binary.starts_with('/') || is_system_binary(binary) || !is_plain_file(binary)) return;
  Command command{.arguments = {"addr2line", "-a", "-f", "-i", "-C", "-e", binary},
                  .time_limit_s = 120,
                  .output_limit_bytes = std::size_t{256} << 20};
  for (const auto& entry : offsets) command.input += fmt::format("{:x}\n", entry.first);
  std::istringstream lines(run_process(command).output);
  std::vector<Frame>* frames = nullptr;
  for (std::string line, place; std::getline(lines, line);) {
    if (line.starts_with("0x")) {
      frames = &offsets[std::strtoull(line.c_str(), nullptr, 16)];
    } else if (frames != nullptr && std::getline(lines, place)) {
      frames->push_back(parse_frame(line, place));
    }
  }
  for (auto& entry : offsets) clear_borrowed_name(entry.second);
  restore_source_names(offsets);
}

void resolve_sites(Trace& trace, const std::vector<std::string>& own_files) {
  std::map<Index, FramesByOffset> binaries;
  for (const Site& site : trace.sites) {
    for (const CodeAddress& address : site.stack) binaries[address.binary][address.offset];
  }
  for (auto& [binary, offsets] : binaries) {
    if (binary != kNone) resolve_offsets(trace.names[binary], offsets);
  }
  for (Site& site : trace.sites) {
    if (site.stack.empty()) {
      site.file = normal_path(site.file);
      continue;
    }
    std::vector<Frame> stack;
    for (const CodeAddress& address : site.stack) {
      const std::vector<Frame>& frames = binaries[address.binary][address.offset];
      stack.insert(stack.end(), frames.begin(), frames.end());
    }
    const Frame frame = users_frame(stack, own_files);
    site.file = frame.file;
    site.line = frame.line;
    site.function = frame.function;
  }
}

void copy_sources(Trace& trace, const std::vector<std::string>& own_files) {
  constexpr std::uintmax_t kLargestSource = 4 << 20;
  std::set<std::string> paths(own_files.begin(), own_files.end());
  if (own_files.empty()) {
    for (const Site& site : trace.sites) paths.insert(site.file);
  }
  trace.sources.clear();
  for (const std::string& path : paths) {
    // A built program may name sources that are gone or unreadable; its lines then go unquoted.
    if (access(path.c_str(), R_OK) != 0 || !is_plain_file(path)) continue;
    if (std::filesystem::file_size(path) <= kLargestSource) {
      trace.sources.push_back({path, read_file(path)});
    }
  }
}

}  // namespace

void symbolize(Trace& trace, const std::vector<std::string>& own_files) {
  std::vector<std::string> own_paths;
  own_paths.reserve(own_files.size());
  for (const std::string& file : own_files) {
    own_paths.push_back(normal_path(std::filesystem::absolute(file).string()));
  }
  resolve_sites(trace, own_paths);
  copy_sources(trace, own_paths);
}

}  // namespace overlap
