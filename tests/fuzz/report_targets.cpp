#include <sstream>

#include "fuzz/targets.hpp"
#include "judge/sample.hpp"
#include "report/explanation.hpp"
#include "report/html.hpp"
#include "report/perfetto.hpp"
#include "report/text.hpp"
#include "report/timeline.hpp"
#include "trace/file.hpp"
#include "trace/function_name.hpp"

namespace overlap::fuzz {

/// A journal is a trace without the checksum, which no mutation would get past.
void trace_and_reports(const std::string& bytes) {
  const Trace trace = read_journal(file_holding(bytes));
  const Phase phase = trace.phases.empty() ? Phase{} : trace.phases.back();
  for (const judge::Sample& sample : judge::samples_in(trace, phase.name)) {
    host_ms(sample);
    device_ms(sample);
    judge::overlap_share(sample.kernels(""), sample.uploads());
  }
  const Window window = Window::of(phase);
  const Analysis analysis = analyse(trace, window);
  const std::string text = explanation_text(trace, window, analysis, {});
  require(text.find('\x1b') == std::string::npos, "a trace cannot steer the terminal");
  sm_map(trace, window, {});
  timeline_svg(trace, window);
  html_report(trace, window, analysis, "title");
  std::ostringstream perfetto;
  write_perfetto(perfetto, trace, window, analysis.findings);
}

void users_text(const std::string& bytes) {
  const std::string safe = printable(bytes);
  const int width = static_cast<int>(bytes.size() % 20);
  require(printable(safe) == safe, "printable text needs no more escapes");
  require(escape_html(bytes).find_first_of("<>\"'") == std::string::npos, "text stays text");
  require(columns_of(shorten(safe, width)) <= static_cast<std::size_t>(width), "a cut text fits");
  const auto letters_of = [](std::string text) {
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
    return text;
  };
  require(letters_of(wrap(safe, width)) == letters_of(safe), "wrapping loses no letter");
  without_signature(bytes);
}

}  // namespace overlap::fuzz
