// record-runs LAB FOLDER: keeps the starter's and the solution's runs on a real GPU, for the tests.

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <utility>

#include "analysis/window.hpp"
#include "course/check.hpp"
#include "labs/recorded_seed.hpp"
#include "report/verdict.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"
#include "toolchain/installation.hpp"
#include "trace/file.hpp"

namespace overlap {
namespace {

constexpr std::size_t kMostOutputBytes = std::size_t{32} << 10;
constexpr int kRecordedSamples = 5;
constexpr std::size_t kMostCallsKeptWhole = 1000;

/// Takes out what names the machine, and what only serves to resolve lines.
Trace portable(Trace trace) {
  const std::string root = installation().shipped + "/";
  const auto relative = [&](const std::string& path) {
    return path.starts_with(root) ? path.substr(root.size()) : file_name_of(path);
  };
  for (Site& site : trace.sites) {
    site.stack.clear();
    site.file = relative(site.file);
    for (Frame& caller : site.callers) caller.file = relative(caller.file);
    for (Frame& callee : site.callees) callee.file = relative(callee.file);
  }
  for (std::string& name : trace.names) name = relative(name);
  trace.sources.clear();
  trace.outcome = {};
  return trace;
}

/// A run of many calls keeps only the last sample of each phase, which `explain --phase` shows.
Trace trimmed(Trace trace) {
  if (trace.calls.size() <= kMostCallsKeptWhole) return trace;
  std::map<std::string, Nanoseconds> last_start;
  for (const Phase& phase : trace.phases) last_start[phase.name] = phase.start;
  std::vector<Window> dropped;
  std::erase_if(trace.phases, [&](const Phase& phase) {
    const bool is_kept = phase.name != "warm-up" && phase.start == last_start[phase.name];
    if (!is_kept) dropped.push_back(Window::of(phase));
    return !is_kept;
  });

  std::vector<Index> new_index;
  for (const Call& call : std::exchange(trace.calls, {})) {
    const bool is_kept =
        std::ranges::none_of(dropped, [&](const Window& window) { return window.contains(call); });
    new_index.push_back(is_kept ? static_cast<Index>(trace.calls.size()) : kNone);
    if (is_kept) trace.calls.push_back(call);
  }
  const auto follow_calls = [&](auto& records) {
    for (auto& record : records) {
      if (record.call != kNone) record.call = new_index[record.call];
    }
    std::erase_if(records, [](const auto& record) { return record.call == kNone; });
  };
  follow_calls(trace.operations);
  follow_calls(trace.loads);
  follow_calls(trace.failed_calls);
  return trace;
}

void keep_run(const PartRun& run, const std::string& folder) {
  std::filesystem::remove_all(folder);
  for (std::size_t i = 0; i < run.folders.size(); ++i) {
    const std::filesystem::path copy = make_folder(folder + "/" + std::to_string(i));
    for (const auto& entry : std::filesystem::directory_iterator(run.folders[i])) {
      if (entry.file_size() <= kMostOutputBytes) std::filesystem::copy(entry, copy);
    }
    save_trace(trimmed(portable(*run.traces[i])), copy / judge::kTraceFile);
  }
}

void record(Lab lab, const std::string& file, const std::string& folder) {
  for (Part& part : lab.parts) part.samples = part.fresh_process ? 1 : kRecordedSamples;
  CheckOptions options{
      .target = choose_target("gpu"), .seed = kRecordedSeed, .jobs = usable_cores()};
  options.on_run = [&](const Part& part, const Target& target, const PartRun& run) {
    if (!target.is_virtual()) keep_run(run, folder + "/" + part.name);
  };
  prepare_to_check(lab, options.target);
  std::fputs(lab_text(check_lab(lab, read_answer(file), options), {}, true).c_str(), stdout);
}

}  // namespace
}  // namespace overlap

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const overlap::Lab lab = overlap::load_lab(overlap::find_lab(argv[1]));
  overlap::record(lab, lab.starter(), argv[2] + std::string("/starter"));
  overlap::record(lab, lab.solution(), argv[2] + std::string("/solution"));
}
