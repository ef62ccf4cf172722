#include "course/part_run.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <sstream>

#include "analysis/describe.hpp"
#include "analysis/verdict.hpp"
#include "labkit/options.hpp"
#include "report/text.hpp"
#include "report/wording.hpp"
#include "system/files.hpp"
#include "system/machine_fault.hpp"
#include "toolchain/installation.hpp"
#include "toolchain/runner.hpp"
#include "trace/file.hpp"
#include "trace/journal.hpp"

namespace overlap {
namespace {

constexpr int kRunSeconds = 20;
/// The virtual GPU is limited by CPU time, so that a busy machine changes no verdict.
constexpr int kVirtualClockSeconds = 10 * kRunSeconds;
constexpr std::size_t kRunOutputBytes = std::size_t{1} << 20;
constexpr std::size_t kMostJournalBytes = std::size_t{64} << 20;
constexpr std::size_t kMostFileBytes = std::size_t{256} << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kMostMemoryBytes = 0;  // The sanitizer's shadow would count against it.
#else
constexpr std::size_t kMostMemoryBytes = std::size_t{4} << 30;
#endif
constexpr std::size_t kQuotedErrorColumns = 300;

Command harness_command(const Part& part, const Target& target, const PartRun& run,
                        const std::string& program, int samples, const std::string& folder) {
  return {
      .arguments = {program, "--part", part.name, "--seed", std::to_string(run.seed), "--samples",
                    std::to_string(samples), "--scale", fmt::format("{}", run.scale), "--out",
                    folder},
      .environment = {labkit::kCudaDefaults.begin(), labkit::kCudaDefaults.end()},
      .directory = folder,
      .time_limit_s = 1.0 * (target.is_virtual() ? kVirtualClockSeconds : kRunSeconds),
      .cpu_limit_s = target.is_virtual() ? kRunSeconds : 0,
      .output_limit_bytes = kRunOutputBytes,
      .restraints = {.memory_bytes = kMostMemoryBytes, .file_bytes = kMostFileBytes},
  };
}

/// The program could write here, so a link must not lead this process elsewhere.
void discard_unfit_files(const std::string& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_regular_file()) std::filesystem::remove_all(entry);
  }
}

std::string last_line_of(std::string_view text) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  return shorten(printable_line(text.substr(text.rfind('\n') + 1)), kQuotedErrorColumns);
}

/// An error that nobody checked stops the program later, in the harness's next wait. Empty if the
/// last words already name it.
std::string earlier_trouble(const Trace& trace, const std::string& last_words) {
  const std::string_view errors = trace.outcome.standard_error;
  if (const std::size_t at = errors.find("Assertion `"); at != std::string_view::npos) {
    const std::string assertion = last_line_of(errors.substr(0, errors.find('\n', at)));
    return assertion == last_words ? "" : assertion;
  }
  if (trace.failed_calls.empty()) return {};
  const FailedCall& first = trace.failed_calls.front();
  const std::string place = location_text(location_of(trace, trace.calls[first.call].site));
  return last_words.find(place + ":") == std::string::npos ? failure_text(trace, first) : "";
}

/// Where to start looking when a program hangs or crashes. Empty if the answer did not make that
/// call.
std::string last_call_text(const Trace& trace, const std::string& answer_name) {
  if (trace.calls.empty()) return {};
  const Call& last = trace.calls.back();
  const Location place = location_of(trace, last.site);
  if (place.file != answer_name) return {};
  return fmt::format("Its last CUDA call on record is {} ({})", trace.names.at(last.name),
                     location_text(place));
}

void note_how_it_ended(const Trace& trace, const std::string& answer_name,
                       const std::string& folder, PartRun& run) {
  for (const Fault& fault : trace.faults) {
    if (fault.kind != FaultKind::unsupported) continue;
    run.state = PartRun::State::unsupported;
    run.reason = fault.message;
    return;
  }
  const Outcome& outcome = trace.outcome;
  if (outcome.exit_code != 0 || !outcome.ending.empty()) {
    run.state = PartRun::State::broken;
    run.reason = "the program " + (outcome.ending.empty()
                                       ? fmt::format("stopped with status {}", outcome.exit_code)
                                       : outcome.ending);
    // An endless loop fills the journal on a fast machine, and the recorder then speaks last.
    const bool filled_journal =
        !outcome.ending.empty() && outcome.exit_code == kJournalFailedStatus;
    const std::string last_words = filled_journal ? "" : last_line_of(outcome.standard_error);
    if (!last_words.empty()) {
      run.reason += ": " + last_words;
    } else if (outcome.exit_code == 1) {
      // nvcc gives such a function a body for the host, which is exit(1).
      run.reason += ", and said nothing. It does that if host code calls a __device__ function";
    }
    if (const std::string call = last_call_text(trace, answer_name);
        !outcome.ending.empty() && !call.empty()) {
      run.reason += (run.reason.ends_with('.') ? " " : ". ") + call;
    }
    const std::string earlier = earlier_trouble(trace, last_words);
    if (!earlier.empty()) run.reason = earlier + "; then " + run.reason;
  } else if (path_exists(folder + "/not-attempted")) {
    run.state = PartRun::State::not_attempted;
    run.reason = kNotAttempted;
  } else if (path_exists(folder + "/unavailable")) {
    run.state = PartRun::State::unavailable;
    run.reason = read_file(folder + "/unavailable");
  }
}

/// Checks take turns on a real GPU, or each would see the other as noise.
ProcessResult run_in_turn(const Command& command, const Target& target) {
  std::optional<Descriptor> turn;
  if (!target.is_virtual()) turn.emplace(lock_file(installation().state + "/gpu.lock"));
  return run_for_verdict(command);
}

}  // namespace

PartRun run_part(const Part& part, const Target& target, const RunOrder& order,
                 const Workbench& workbench) {
  PartRun run{.seed = order.seed, .scale = target.is_virtual() ? part.virtual_scale : 1};
  const int processes = part.fresh_process ? order.samples : 1;
  const std::string program_folder = folder_of(order.program);

  for (int i = 0; i < processes && run.state == PartRun::State::complete; ++i) {
    const std::string folder = make_folder(fmt::format("{}/{}", order.folder, i));
    const std::string journal = folder + "/journal";
    const Command harness =
        harness_command(part, target, run, order.program, order.samples / processes, folder);
    ProcessResult result = run_in_turn(
        workbench.confine(traced(harness, target, journal), target, folder, program_folder),
        target);
    const bool timed_out = result.ending == Ending::time_limit;
    discard_unfit_files(folder);
    const bool is_overlong =
        path_exists(journal) && std::filesystem::file_size(journal) > kMostJournalBytes;
    if (is_overlong) {
      cut_journal(journal, kMostJournalBytes);
      result.cause = "made hundreds of thousands of CUDA calls, as an endless loop does";
    }
    const auto run_tool = [&](const Command& tool) {
      return run_for_verdict(workbench.confine_tool(tool, folder, program_folder));
    };
    Trace trace = collect_trace(journal, std::move(result), target, {order.answer_name}, run_tool);
    note_how_it_ended(trace, order.answer_name, folder, run);
    // So many calls would take long to analyse, and the loop is the thing to mend.
    if (is_overlong) trace = {.devices = trace.devices, .outcome = trace.outcome};
    save_trace(trace, folder + "/" + judge::kTraceFile);
    if (timed_out) run.state = PartRun::State::timed_out;
    run.folders.push_back(folder);
    run.traces.push_back(std::make_shared<const Trace>(std::move(trace)));
  }
  return run;
}

Judgement judge_run(const Lab& lab, const Part& part, const Criterion& criterion,
                    const PartRun& run) {
  Command checks{.arguments = {path_of_part(checks_part(lab.name)),
                               part.name + "." + criterion.name,
                               fmt::format("{}", criterion.threshold), std::to_string(run.seed),
                               fmt::format("{}", run.scale)}};
  checks.arguments.insert(checks.arguments.end(), run.folders.begin(), run.folders.end());
  checks.directory = lab.drill;  // Where a drill's checks find its plans.
  std::istringstream reply(output_of(checks));
  Judgement judgement;
  int answer = 0;
  if (!(reply >> answer)) throw std::runtime_error(checks.arguments[0] + " gave no verdict");
  judgement.answer = static_cast<judge::Answer>(answer);
  std::getline(reply.ignore(), judgement.detail);
  std::getline(reply, judgement.illustration, '\0');
  return judgement;
}

}  // namespace overlap
