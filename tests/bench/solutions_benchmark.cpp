// Each solution beside its baseline and its bound, all timed in one run on a real GPU.

#include <fmt/format.h>

#include "course/check.hpp"
#include "course/parallel.hpp"
#include "judge/sample.hpp"
#include "labkit/statistics.hpp"
#include "support/programs.hpp"

namespace overlap {
namespace {

/// 0 if the part has no such phase.
double median_ms(const PartRun& run, const char* phase) {
  std::vector<double> times;
  for (const auto& trace : run.traces) {
    for (const judge::Sample& sample : judge::samples_in(*trace, phase))
      times.push_back(judge::host_ms(sample));
  }
  return times.empty() ? 0 : labkit::summarize(times).median_ms;
}

void print_rows(const Lab& lab, const Target& gpu) {
  CheckOptions options{.target = gpu, .jobs = usable_cores()};
  options.on_run = [&](const Part& part, const Target& target, const PartRun& run) {
    const double baseline = median_ms(run, "baseline");
    const double bound = median_ms(run, "bound");
    const double solution = median_ms(run, "learner");
    // Lab 05 judges its urgent kernel by latency, which `check` prints, and not by the whole time.
    if (target.is_virtual() || part.name == "urgent" || baseline == 0 || bound == 0) return;
    fmt::print("{:16} {:9.3f} {:9.3f} {:9.3f} {:8.2f}x {:+9.1f}%\n", lab.number() + " " + part.name,
               baseline, bound, solution, baseline / solution, 100 * (solution / bound - 1));
  };
  prepare_to_check(lab, gpu);
  check_lab(lab, read_answer(lab.solution()), options);
}

}  // namespace
}  // namespace overlap

int main() {
  using namespace overlap;
  if (!has_gpu()) return kMesonSkip;
  const Target gpu = choose_target("gpu");
  fmt::print("{}, in ms\n{:16} {:>9} {:>9} {:>9} {:>9} {:>10}\n", gpu.name, "part", "baseline",
             "bound", "solution", "gain", "over bound");
  for (const std::string& name : lab_names()) print_rows(load_lab(name), gpu);
}
