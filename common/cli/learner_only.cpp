#include "cli/command.hpp"

namespace overlap::cli {

std::vector<Subcommand> further_subcommands() { return {}; }

}  // namespace overlap::cli
