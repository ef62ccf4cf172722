#include <fmt/format.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "course/files.hpp"
#include "course/installation.hpp"
#include "course/lab.hpp"
#include "course/progress.hpp"
#include "report/text.hpp"

namespace overlap::cli {
namespace {

std::string keep_copy(const Lab& lab, const std::string& work) {
  const std::string folder = make_folder(installation().state + "/kept");
  for (int number = 1;; ++number) {
    std::string path = fmt::format("{}/{}-{}.cu", folder, lab.name, number);
    if (path_exists(path)) continue;
    write_file(path, work);
    return path;
  }
}

int run_reset(const std::string& lab_text) {
  const Lab lab = load_lab(find_lab(lab_text));
  const std::string starter = read_file(lab.starter());
  std::string report = display_path(lab.exercise()) + " is the starter again.\n";
  change_progress(lab.name, [&](Progress& progress) {
    const std::string work = path_exists(lab.exercise()) ? read_file(lab.exercise()) : starter;
    if (work != starter)
      report += "Your work is kept in " + display_path(keep_copy(lab, work)) + "\n";
    write_file(lab.exercise(), starter);
    progress = {};
  });
  print(printable(report));
  return kPassed;
}

}  // namespace

Subcommand reset_command() {
  const auto lab = std::make_shared<std::string>();
  return {"reset",
          "Put a lab's starter back, and keep a copy of your work",
          "reset 01",
          {{"LAB", lab.get(), "The lab", "", true}},
          [lab] { return run_reset(*lab); }};
}

}  // namespace overlap::cli
