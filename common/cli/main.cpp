#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "cli/command.hpp"
#include "course/installation.hpp"
#include "course/process.hpp"
#include "report/text.hpp"

namespace overlap::cli {
namespace {

std::vector<Subcommand> all_subcommands() {
  std::vector<Subcommand> all = {check_command(), hint_command(), watch_command(), reset_command()};
  for (Subcommand& further : further_subcommands()) all.push_back(std::move(further));
  return all;
}

CLI::Option* bind(CLI::App& app, const Option& option, bool* value) {
  return app.add_flag(option.name, *value, option.help);
}

template <class Value>
CLI::Option* bind(CLI::App& app, const Option& option, Value* value) {
  CLI::Option* bound = app.add_option(option.name, *value, option.help);
  if (option.name.starts_with('-')) bound->allow_extra_args(false);
  return bound->type_name(option.value_name);
}

void add_subcommand(CLI::App& app, const Subcommand& subcommand) {
  CLI::App& parser = *app.add_subcommand(subcommand.name, subcommand.summary);
  parser.footer("Example:\n  " + installation().command + " " + subcommand.example);
  for (const Option& option : subcommand.options) {
    std::visit([&](auto* value) { bind(parser, option, value)->required(option.required); },
               option.value);
  }
}

int run_command_line(int argc, char** argv) {
  CLI::App app("CUDA concurrency labs. With no command, shows your progress and the next step.",
               installation().command);
  app.set_version_flag("--version", "overlap " + installation().version);
  app.footer("Example:\n  " + installation().command + " check 01");
  app.require_subcommand(0, 1);
  const std::vector<Subcommand> subcommands = all_subcommands();
  for (const Subcommand& subcommand : subcommands) add_subcommand(app, subcommand);

  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kPassed : kCouldNotJudge;
  }
  for (const Subcommand& subcommand : subcommands) {
    if (!app.got_subcommand(subcommand.name)) continue;
    if (dashes != end) {
      if (subcommand.after_dashes == nullptr) {
        throw std::runtime_error(subcommand.name + " takes nothing after --");
      }
      subcommand.after_dashes->assign(dashes + 1, end);
    }
    return subcommand.run();
  }
  return show_status();
}

}  // namespace

Option device_option(std::string* value) {
  return {"--device", value, "auto, gpu, virtual or virtual:PROFILE", "DEVICE"};
}

Option rubric_option(std::string* value) {
  return {"--rubric", value, "Take the device, points and thresholds from this file", "FILE"};
}

}  // namespace overlap::cli

int main(int argc, char** argv) {
  overlap::catch_interrupts();
  try {
    return overlap::cli::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "overlap: %s\n", overlap::printable(error.what()).c_str());
    return overlap::was_interrupted() ? 128 + SIGINT : overlap::cli::kCouldNotJudge;
  }
}
