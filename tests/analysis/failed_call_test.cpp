#include "analysis/matchers.hpp"
#include "analysis/survived_calls.hpp"

namespace overlap {
namespace {

class FailedCalls : public testing::Test {
 protected:
  /// The reference lasts until the next failure.
  FailedCall& fail(int line, const std::string& name, const std::string& error) {
    script_.call(line, CallKind::other, name);
    const auto call = static_cast<Index>(script_.trace.calls.size() - 1);
    return script_.trace.failed_calls.emplace_back(FailedCall{call, error});
  }

  Finding only_finding(int line) const {
    return expect_only(correctness_findings(script_.trace), Cause::failed_call, {line});
  }

  Script script_;
};

TEST_F(FailedCalls, AreAnErrorIfNobodyLooks) {
  script_.trace.kernels.push_back({"lib::scale<float>"});
  FailedCall& launch = fail(10, "cudaLaunchKernel", "cudaErrorInvalidValue");
  launch.kernel = 0;
  launch.reason = "Too many threads.";
  EXPECT_EQ(only_finding(10).severity, Severity::error);
  expect_mentions(only_finding(10).message,
                  "The launch of `scale` failed with cudaErrorInvalidValue. Too many threads.");
  expect_none(ordering_errors(script_.trace));
  expect_none(correctness_findings(script_.trace, {.start = kMs}));
  launch.fetched = kMs;
  EXPECT_EQ(only_finding(10).severity, Severity::note);
}

TEST_F(FailedCalls, ThatWereSeenAreAnErrorOnlyIfTheProgramGivesUp) {
  fail(10, "cudaMalloc", "cudaErrorMemoryAllocation").result_used = true;
  EXPECT_EQ(only_finding(10).severity, Severity::note);
  script_.trace.outcome.exit_code = 1;
  EXPECT_EQ(only_finding(10).severity, Severity::error);
  script_.launch(11, script_.stream(), {0, kMs});
  EXPECT_EQ(only_finding(10).severity, Severity::note);
}

TEST_F(FailedCalls, ThatWereIgnoredAreNotSaidToHaveStoppedTheProgram) {
  fail(10, "cudaMemAdvise", "cudaErrorInvalidDevice").fetched = 5 * kMs;
  script_.trace.outcome.exit_code = 1;
  expect_mentions(only_finding(10).message, "A later check of CUDA's last error stopped");
  script_.launch(11, script_.stream(), {0, kMs});
  EXPECT_EQ(only_finding(10).severity, Severity::error);
  expect_mentions(only_finding(10).message, "went on as if all were well, until a later check");
  expect_mentions(only_finding(10).fix, "check the status");
}

TEST_F(FailedCalls, NameTheCheckThatStoppedTheProgram) {
  script_.trace.outcome.exit_code = 1;
  fail(10, "cudaLaunchKernel", "cudaErrorLaunchFailure");
  fail(90, "cudaDeviceSynchronize", "cudaErrorLaunchFailure").result_used = true;
  expect_mentions(only_finding(10).message, "of `cudaDeviceSynchronize` (line 90), stopped");
  script_.trace.failed_calls[0].result_used = true;
  expect_mentions(only_finding(10).message, "A check of that call's status stopped");
}

TEST_F(FailedCalls, AreAWarningInAPartThatPasses) {
  fail(10, "cuDevicePrimaryCtxRelease", "CUDA_ERROR_INVALID_CONTEXT");
  for (const Verdict verdict : {Verdict::pass, Verdict::fail, Verdict::inconclusive}) {
    PartResult part{.criteria = {{"values", verdict}}, .findings = {only_finding(10)}};
    excuse_survived_calls(part);
    EXPECT_EQ(part.findings[0].severity,
              verdict == Verdict::pass ? Severity::warning : Severity::error);
  }
}

TEST_F(FailedCalls, InAHostFunctionAreAlwaysAnError) {
  fail(10, "cudaFree", "cudaErrorNotPermitted").result_used = true;
  script_.trace.calls.back().in_host_function = true;
  EXPECT_EQ(only_finding(10).severity, Severity::error);
  expect_mentions(only_finding(10).fix, "host function");
  script_.trace.failed_calls.clear();
  EXPECT_EQ(only_finding(10).severity, Severity::error);
}

TEST_F(FailedCalls, AfterAKernelFailedAreOneFinding) {
  fail(10, "cudaLaunchKernel", "cudaErrorLaunchFailure");
  fail(11, "cudaDeviceSynchronize", "cudaErrorLaunchFailure");
  fail(12, "cuMemFree", "CUDA_ERROR_LAUNCH_FAILED");
  EXPECT_EQ(only_finding(10).severity, Severity::error);
  script_.trace.failed_calls[1].result_used = true;
  EXPECT_EQ(only_finding(10).severity, Severity::note);
}

TEST_F(FailedCalls, AsTheProcessEndsAreNothing) {
  fail(10, "cudaFree", "cudaErrorCudartUnloading");
  expect_none(correctness_findings(script_.trace));
}

TEST_F(FailedCalls, AreNotBlamedOnAProgramThatMayHaveCoped) {
  fail(10, "cudaMalloc", "cudaErrorMemoryAllocation");
  script_.trace.knows.failed_calls = false;
  EXPECT_EQ(only_finding(10).severity, Severity::note);
  EXPECT_TRUE(has_gap(gaps_of(script_.trace), GapKind::failed_calls));
}

}  // namespace
}  // namespace overlap
