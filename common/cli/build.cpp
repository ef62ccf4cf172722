#include <memory>

#include "cli/checker.hpp"
#include "cli/command.hpp"
#include "course/files.hpp"
#include "course/workbench.hpp"
#include "report/text.hpp"

namespace overlap::cli {
namespace {

struct BuildArguments {
  std::string lab;
  AnswerChoice answer;
  Flags flags;
  std::string out;
};

int run_build(const BuildArguments& arguments) {
  const Lab lab = load_lab(find_lab(arguments.lab));
  // The linker would replace whatever is there.
  if (path_exists(arguments.out) && !read_file(arguments.out).starts_with("\177ELF")) {
    throw std::runtime_error(arguments.out + " exists and is not a program: choose another name");
  }
  const Target real{.architecture = choose_target("auto").architecture};
  const ScratchFolder scratch;
  try {
    build_lab(lab, read_answer(arguments.answer.path_for(lab)), arguments.flags, real, Workbench{},
              scratch.path(), arguments.out);
    return kPassed;
  } catch (const CompileError& error) {
    std::fputs(printable(error.what()).c_str(), stderr);
    return kFailed;
  }
}

}  // namespace

Subcommand build_command() {
  const auto arguments = std::make_shared<BuildArguments>();
  std::vector<Option> options = arguments->answer.options();
  options.insert(options.end(), {{"LAB", &arguments->lab, "The lab", "", true},
                                 {"--nvcc", &arguments->flags, "Give nvcc this flag too", "FLAG"},
                                 {"--out", &arguments->out, "The program to write", "FILE", true}});
  return {"build", "Build a lab as a program for a real GPU, say to profile it",
          "build 01 --out lab01", options, [arguments] { return run_build(*arguments); }};
}

}  // namespace overlap::cli
