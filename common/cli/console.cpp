#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "report/style.hpp"
#include "report/text.hpp"

namespace overlap::cli {

void StatusLine::show(const std::string& text) {
  if (isatty(STDERR_FILENO) == 0) return;
  const int columns = Style::of(stderr).width - 1;
  const std::lock_guard lock(mutex_);
  std::fprintf(stderr, "\r%*s\r%s", columns, "", shorten(printable_line(text), columns).c_str());
}

void print(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void tell_of_fallback(const Target& target) {
  if (target.why_virtual.empty()) return;
  fmt::print(stderr, "Using the virtual GPU, because {}.\n", printable(target.why_virtual));
}

}  // namespace overlap::cli
