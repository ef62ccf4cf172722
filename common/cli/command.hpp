#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace overlap::cli {

/// What a command returns. An exception that escapes it is printed, and counts as kCouldNotJudge.
enum ExitStatus { kPassed = 0, kFailed = 1, kCouldNotJudge = 2 };

/// Plain data, so that only main.cpp includes CLI11.
struct Option {
  std::string name;  ///< "--seed", or "LAB" for a positional argument.
  /// A list takes one value each time that the option is given, or all that remain if positional.
  std::variant<bool*, double*, std::string*, std::vector<std::string>*> value;
  std::string help;
  std::string value_name;  ///< Shown after the name in --help.
  bool required = false;
};

/// The options point into state that `run` owns, usually through a shared_ptr.
struct Subcommand {
  std::string name;
  std::string summary;
  std::string example;  ///< What follows the program's name.
  std::vector<Option> options;
  std::function<int()> run;
  std::vector<std::string>* after_dashes = nullptr;  ///< Receives all that follows `--`.
};

// Options that have the same help everywhere.
Option device_option(std::string* value);
Option rubric_option(std::string* value);

/// What `overlap` does with no command.
int show_status();

Subcommand check_command();
Subcommand hint_command();
Subcommand watch_command();
Subcommand reset_command();

/// Those below in the whole tool, and none in the one that has only the learner's loop.
std::vector<Subcommand> further_subcommands();

Subcommand explain_command();
Subcommand build_command();
Subcommand grade_command();
Subcommand handout_command();
Subcommand autograder_command();
Subcommand init_command();
Subcommand doctor_command();
Subcommand test_command();
Subcommand bench_command();
Subcommand docs_command();

}  // namespace overlap::cli
