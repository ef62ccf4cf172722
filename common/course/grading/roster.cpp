#include "course/grading/roster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include "course/files.hpp"
#include "course/grading/archive.hpp"
#include "course/grading/pattern.hpp"
#include "trace/crc32.hpp"

namespace overlap {
namespace {

constexpr std::size_t kMostKeyLetters = 60;

struct Owner {
  std::string name;
  std::string id;
  std::string upload_name;
  bool late = false;
};

std::optional<Owner> course_system_owner(const std::string& entry, bool is_folder) {
  static const Pattern kMoodle("^(.+)_([0-9]+)_assignsubmission_(file|onlinetext)_?(.*)$");
  // Canvas drops digits from a name, so the first two numbers in a row are its own.
  static const Pattern kCanvas("_(LATE_|late_)?([0-9]+)_[0-9]+_(.+)$");
  if (const auto found = kMoodle.groups(entry); !found.empty()) {
    return Owner{found[1], found[2], found[4]};
  }
  if (const auto found = kCanvas.groups(entry); !found.empty() && !is_folder) {
    return Owner{entry.substr(0, entry.size() - found[0].size()), found[2], found[3],
                 !found[1].empty()};
  }
  return std::nullopt;
}

std::optional<Owner> owner_of(const std::string& entry, bool is_folder) {
  if (auto owner = course_system_owner(entry, is_folder)) return owner;
  if (is_folder) return Owner{entry};
  if (!is_archive_name(entry) && !entry.ends_with(".cu")) return std::nullopt;
  const std::filesystem::path stem = std::filesystem::path(entry).stem();
  return Owner{.name = stem.extension() == ".tar" ? stem.stem() : stem, .upload_name = entry};
}

std::vector<std::string> entries_of(const std::string& folder) {
  std::vector<std::string> names = names_in(folder);
  std::erase_if(names, is_litter);
  return names;
}

/// Whether a lone folder holds the class, as after zipping one, and not a single student's work.
bool holds_class(const std::string& folder) {
  std::size_t students = 0;
  for (const std::string& entry : entries_of(folder)) {
    const bool is_folder = std::filesystem::is_directory(std::filesystem::path(folder) / entry);
    if (course_system_owner(entry, is_folder)) return true;
    if (entry == "labs" || entry.ends_with(".cu")) return false;
    students += owner_of(entry, is_folder) ? 1 : 0;
  }
  return students > 1;
}

}  // namespace

std::string Student::key() const {
  std::string letters = name.substr(0, kMostKeyLetters);
  for (char& letter : letters) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0) letter = '_';
  }
  return fmt::format("{}-{:08x}", letters, crc32(name + "/" + id));
}

bool is_litter(const std::string& name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "Thumbs.db" ||
         name == "desktop.ini";
}

Roster read_roster(const std::string& folder) {
  const std::vector<std::string> entries = entries_of(folder);
  if (entries.size() == 1 && holds_class(folder + "/" + entries.front())) {
    return read_roster(folder + "/" + entries.front());
  }
  Roster roster;
  std::map<std::pair<std::string, std::string>, Student> students;
  for (const std::string& entry : entries) {
    const std::string path = std::filesystem::path(folder) / entry;
    const std::optional<Owner> owner = owner_of(entry, std::filesystem::is_directory(path));
    if (!owner) {
      roster.ignored.push_back(entry);
      continue;
    }
    Student& student = students[{owner->name, owner->id}];
    student.name = owner->name;
    student.id = owner->id;
    student.late |= owner->late;
    student.uploads.push_back({path, owner->upload_name});
  }
  for (auto& [identity, student] : students) {
    if (!roster.students.empty() && roster.students.back().name == student.name) {
      roster.students.back().shares_name = student.shares_name = true;
    }
    roster.students.push_back(std::move(student));
  }
  return roster;
}

}  // namespace overlap
