#include "report/style.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace overlap {

Style Style::of(std::FILE* stream) {
  constexpr int kNarrowest = 60;
  constexpr int kWidest = 120;
  Style style;
  if (isatty(fileno(stream)) == 0) return style;
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  style.colour = (no_colour == nullptr || *no_colour == '\0') &&
                 (terminal == nullptr || std::string_view(terminal) != "dumb");
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col != 0) {
    style.width = std::clamp<int>(size.ws_col, kNarrowest, kWidest);
  }
  return style;
}

std::string Style::paint(Ink ink, std::string_view text) const {
  constexpr std::array kAnsiCodes = {0, 1, 2, 31, 32, 33, 34, 35, 36};
  if (!colour || ink == Ink::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kAnsiCodes.at(static_cast<std::size_t>(ink)), text);
}

}  // namespace overlap
