// The commands that write a copy of the course.

#include "course/handout.hpp"

#include <algorithm>
#include <memory>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "course/files.hpp"
#include "course/rubric.hpp"
#include "course/target.hpp"
#include "report/text.hpp"

namespace overlap::cli {
namespace {

struct CopyArguments {
  std::string path;
  std::string platform;
  std::vector<std::string> labs;
  std::string device;
  std::string rubric;

  std::vector<Lab> chosen_labs() const {
    const Rubric rules = load_rubric(rubric);
    std::vector<Lab> chosen;
    for (const std::string& name : lab_names()) {
      const auto is_named = [&](const std::string& text) { return find_lab(text) == name; };
      if (labs.empty() || std::ranges::count_if(labs, is_named) > 0) {
        chosen.push_back(rules.applied_to(load_lab(name)));
      }
    }
    return chosen;
  }

  std::string virtual_device() const {
    const Target target = choose_target(load_rubric(rubric).grading_device(device));
    if (!target.is_virtual()) {
      throw std::runtime_error("a copy is graded alike on every machine: choose a virtual device");
    }
    return target.option();
  }
};

int report_written(const std::string& path) {
  print("Wrote " + printable_line(path) + "\n");
  return kPassed;
}

}  // namespace

Subcommand handout_command() {
  const auto given = std::make_shared<CopyArguments>();
  return {"handout",
          "Write the students' copy, which has no solutions",
          "handout ../students --lab 01 --lab 03",
          {{"DIR", &given->path, "A new or empty folder", "", true},
           {"--lab", &given->labs, "Include this lab; by default all", "LAB"},
           device_option(&given->device),
           rubric_option(&given->rubric)},
          [given] {
            write_handout(given->chosen_labs(), given->virtual_device(), given->path);
            return report_written(given->path);
          }};
}

Subcommand autograder_command() {
  const auto given = std::make_shared<CopyArguments>();
  return {"autograder",
          "Write a course system's bundle for one lab",
          "autograder gradescope --lab 01 --out lab01.zip",
          {{"PLATFORM", &given->platform, "gradescope or prairielearn", "", true},
           {"--lab", &given->labs, "The lab", "LAB", true},
           {"--out", &given->path,
            "A zip or a folder; by default named after the platform and the lab", "PATH"},
           device_option(&given->device),
           rubric_option(&given->rubric)},
          [given] {
            const std::vector<Lab> labs = given->chosen_labs();
            if (labs.size() != 1) throw std::runtime_error("a bundle grades one lab: name one");
            if (given->path.empty()) {
              given->path = given->platform + "-" + labs[0].name +
                            (given->platform == "gradescope" ? ".zip" : "");
            }
            write_autograder(given->platform, labs[0], given->virtual_device(), given->path);
            return report_written(given->path);
          }};
}

Subcommand init_command() {
  const auto given = std::make_shared<CopyArguments>();
  return {"init",
          "Lay out a course for an installed overlap to work in",
          "init my-labs",
          {{"DIR", &given->path, "A new or empty folder", "", true}},
          [given] {
            lay_out_labs(given->chosen_labs(), given->path);
            make_folder(given->path + "/.overlap");
            return report_written(given->path);
          }};
}

}  // namespace overlap::cli
