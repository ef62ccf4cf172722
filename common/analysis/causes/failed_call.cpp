// A CUDA call or launch failed. That is an error, unless the program saw it and went on.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "analysis/describe.hpp"
#include "analysis/diagnosis/correctness.hpp"
#include "analysis/order/capture_failures.hpp"

namespace overlap::analysis {
namespace {

/// An error, by its names in the runtime API and in the driver API.
struct ErrorNames {
  std::string_view runtime;
  std::string_view driver;

  bool match(const FailedCall& failure) const {
    return failure.error == runtime || failure.error == driver;
  }
};

/// After one of these the context is ruined, and every later call returns the same error.
constexpr std::array<ErrorNames, 9> kStickyErrors = {{
    {"cudaErrorAssert", "CUDA_ERROR_ASSERT"},
    {"cudaErrorHardwareStackError", "CUDA_ERROR_HARDWARE_STACK_ERROR"},
    {"cudaErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS"},
    {"cudaErrorIllegalInstruction", "CUDA_ERROR_ILLEGAL_INSTRUCTION"},
    {"cudaErrorInvalidAddressSpace", "CUDA_ERROR_INVALID_ADDRESS_SPACE"},
    {"cudaErrorInvalidPc", "CUDA_ERROR_INVALID_PC"},
    {"cudaErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED"},
    {"cudaErrorLaunchTimeout", "CUDA_ERROR_LAUNCH_TIMEOUT"},
    {"cudaErrorMisalignedAddress", "CUDA_ERROR_MISALIGNED_ADDRESS"},
}};
/// A static object's destructor gets this as the process ends, and loses nothing by it.
constexpr ErrorNames kShuttingDown = {"cudaErrorCudartUnloading", "CUDA_ERROR_DEINITIALIZED"};

bool is_sticky(const FailedCall& failure) {
  return std::any_of(kStickyErrors.begin(), kStickyErrors.end(),
                     [&](const ErrorNames& error) { return error.match(failure); });
}

/// A failure, together with those that only repeat its sticky error, or its ruin of a capture.
struct Failure {
  const FailedCall* first = nullptr;
  std::optional<Nanoseconds> noticed;  ///< When the program first saw the error.
  Index checked = kNone;  ///< The call whose status told it, or kNone if CUDA's last error did.
};

std::vector<Failure> distinct_failures(const Trace& trace) {
  std::vector<Failure> failures;
  std::optional<std::size_t> sticky;
  for (const FailedCall& failed : trace.failed_calls) {
    if (kShuttingDown.match(failed)) continue;
    const bool is_in_ruined_capture = !failures.empty() &&
                                      is_capture_failure(*failures.back().first) &&
                                      !is_sticky(failed) && follows_capture_failure(trace, failed);
    const bool is_repeat = is_sticky(failed) && sticky;
    const bool is_new = !is_repeat && !is_in_ruined_capture;
    if (is_new) failures.push_back({&failed});
    if (is_new && is_sticky(failed)) sticky = failures.size() - 1;
    Failure& failure = is_repeat ? failures[*sticky] : failures.back();
    // A kernel's launch is to blame, even if its record came after that of a wait.
    if (failed.call < failure.first->call) failure.first = &failed;
    if (failure.noticed) continue;
    if (failed.result_used) {
      failure.noticed = trace.calls[failed.call].start;
      failure.checked = failed.call;
    } else if (failed.fetched != kNever) {
      failure.noticed = failed.fetched;
    }
  }
  return failures;
}

/// Whether the program issued no more work after that time, and did not end well.
bool gave_up_at(const Trace& trace, Nanoseconds time) {
  const auto is_later = [&](const Operation& operation) {
    return trace.calls[operation.call].start > time;
  };
  return (trace.outcome.exit_code != 0 || !trace.outcome.ending.empty()) &&
         std::none_of(trace.operations.begin(), trace.operations.end(), is_later);
}

/// Whether the program dropped the call's status, and came upon the error only after other work.
/// A launch has no status, so a wait may come before its check; a kernel fails in its own time.
bool was_noticed_late(const Trace& trace, const FailedCall& failed, Nanoseconds noticed) {
  if (failed.result_used || is_sticky(failed)) return false;
  const auto is_between = [&](const Call& call) {
    return &call > &trace.calls[failed.call] && call.start < noticed;
  };
  const auto issued = [&](const Operation& work) { return is_between(trace.calls[work.call]); };
  const auto waited = [&](const Call& call) { return call.is_host_wait() && is_between(call); };
  return std::ranges::any_of(trace.operations, issued) ||
         (failed.kernel == kNone && std::ranges::any_of(trace.calls, waited));
}

std::string what_failed(const Trace& trace, const FailedCall& failed) {
  std::string subject = "`" + trace.names[trace.calls[failed.call].name] + "`";
  if (failed.kernel != kNone) {
    subject = fmt::format(fmt::runtime(is_sticky(failed) ? "`{}` ran, and" : "The launch of `{}`"),
                          short_name(trace.kernels[failed.kernel]));
  }
  std::string text = fmt::format("{} failed with {}.", subject, failed.error);
  if (!failed.reason.empty()) text += " " + failed.reason;
  if (is_sticky(failed) && failed.kernel != kNone) text += " After it, every CUDA call fails.";
  return text;
}

std::string how_to_check(const FailedCall& failed) {
  if (is_sticky(failed)) {
    return "Mend the kernel, and check the status of the wait that follows it. `explain --device "
           "virtual` names the line of a wrong access.";
  }
  if (failed.kernel != kNone) {
    return "Mend the launch. A launch returns no status, so check cudaGetLastError() after each "
           "one.";
  }
  return "Mend the call, and check the status that every CUDA call returns.";
}

/// This names the check and not who made it, as that may be a lab's harness or a library.
std::string what_stopped_it(const Trace& trace, const Failure& failure) {
  if (failure.checked == kNone) return "A later check of CUDA's last error stopped the program.";
  if (failure.checked == failure.first->call)
    return "A check of that call's status stopped the program.";
  const Call& checked = trace.calls[failure.checked];
  const std::string place =
      place_text(location_of(trace, checked), location_of(trace, trace.calls[failure.first->call]));
  return fmt::format("A later check, of `{}`{}, stopped the program.", trace.names[checked.name],
                     place.empty() ? "" : " (" + place + ")");
}

Finding finding_of_failure(const Trace& trace, const Failure& failure) {
  const FailedCall& failed = *failure.first;
  const Call& call = trace.calls[failed.call];
  Finding finding{.cause = Cause::failed_call,
                  .message = what_failed(trace, failed),
                  .fix = how_to_check(failed)};
  add_location(finding, trace, call);
  if (!trace.knows.failed_calls) {
    finding.severity = Severity::note;
    finding.message += " This trace does not tell whether the program noticed.";
  } else if (!failure.noticed) {
    finding.message += " The program never looked at the error, and went on as if all were well.";
  } else if (gave_up_at(trace, *failure.noticed) &&
             was_noticed_late(trace, failed, *failure.noticed)) {
    finding.message +=
        " The program went on as if all were well, until a later check of CUDA's last error "
        "stopped it.";
  } else if (gave_up_at(trace, *failure.noticed)) {
    finding.message += " " + what_stopped_it(trace, failure);
    finding.fix = is_sticky(failed)
                      ? "Mend the kernel."
                      : "Remove the reason for the failure, or have the program go on another way.";
  } else {
    finding.severity = Severity::note;
    finding.message += " Some part of the program read the error, and the program went on.";
    finding.fix =
        "Nothing, if the program expects this failure and does without the call. Otherwise pass "
        "the error on to code that can act on it.";
  }
  explain_capture_failure(finding, trace, failed);
  return finding;
}

/// A real GPU may let such a call succeed, so it is an error whatever it returned.
Finding finding_of_forbidden_call(const Trace& trace, const Call& call) {
  Finding finding{
      .cause = Cause::failed_call,
      .message = fmt::format("`{}` is called inside a host function, which CUDA forbids. Such a "
                             "call may fail with cudaErrorNotPermitted, or hang.",
                             trace.names[call.name]),
      .fix = trace.names[call.name].find("Free") != std::string::npos
                 ? "Keep the memory, and whatever owns it, until the host has waited for the "
                   "stream; or use cudaMallocAsync, and call cudaFreeAsync in the stream in place "
                   "of the host function."
                 : "Make the call from an ordinary thread. Work that it issues to the same stream "
                   "will follow the host function."};
  add_location(finding, trace, call);
  return finding;
}

class FailedCallRule final : public TraceRule {
 public:
  FailedCallRule() : TraceRule(Cause::failed_call) {}

  std::vector<Finding> find(const Trace& trace, Window window) const override {
    std::vector<Finding> findings;
    for (const Failure& failure : distinct_failures(trace)) {
      const Call& call = trace.calls[failure.first->call];
      if (!window.contains(call) || call.in_host_function) continue;
      findings.push_back(finding_of_failure(trace, failure));
    }
    for (const Call& call : trace.calls) {
      if (!window.contains(call) || !call.in_host_function) continue;
      findings.push_back(finding_of_forbidden_call(trace, call));
    }
    return findings;
  }

  /// A failed call has no bearing on order, and the lab's other criteria see what it left undone.
  bool fails_ordering() const override { return false; }
};

}  // namespace

const Rule& failed_call_rule() { return instance_of<FailedCallRule>(); }

}  // namespace overlap::analysis
