#include "cli/command.hpp"

namespace overlap::cli {

std::vector<Subcommand> further_subcommands() {
  return {explain_command(),    build_command(), grade_command(),  handout_command(),
          autograder_command(), init_command(),  doctor_command(), test_command(),
          bench_command(),      docs_command()};
}

}  // namespace overlap::cli
