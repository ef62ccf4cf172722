#include "course/part_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "analysis/analysis.hpp"
#include "analysis/survived_calls.hpp"
#include "course/assessed_copy.hpp"
#include "course/lab_target.hpp"
#include "course/partial_credit.hpp"
#include "trace/crc32.hpp"

namespace overlap {
namespace {

/// Noise is met with one more run, of this many times the samples.
constexpr int kMoreSamples = 3;

std::optional<Snapshot> median_sample(const PartRun& run, std::string_view phase_name) {
  std::vector<Snapshot> samples;
  for (const auto& trace : run.traces) {
    for (const Phase& phase : trace->phases) {
      if (phase.name == phase_name) samples.push_back({trace, phase});
    }
  }
  if (samples.empty()) return std::nullopt;
  if (samples.back().phase.end == kNever) return samples.back();
  std::ranges::sort(samples, {}, [](const Snapshot& s) { return s.phase.end - s.phase.start; });
  return samples[samples.size() / 2];
}

/// Two runs may blame one line for one cause, and differ in the other lines that they list.
std::pair<Cause, Location> cause_and_line(const Finding& finding) {
  return {finding.cause, finding.locations.empty() ? Location{} : finding.locations[0]};
}

/// Leaves out the findings whose `gist` the result has already.
template <class Gist>
void add_new_findings(PartResult& result, std::vector<Finding> findings, Gist gist) {
  std::erase_if(findings, [&](const Finding& finding) {
    return std::ranges::count(result.findings, std::invoke(gist, finding), gist) > 0;
  });
  std::ranges::move(findings, std::back_inserter(result.findings));
}

}  // namespace

PartCheck::PartCheck(const Lab& lab, const Part& part, const BuiltAnswer& built,
                     const CheckOptions& options, std::string folder)
    : lab_(lab), part_(part), built_(built), options_(options), folder_(std::move(folder)) {}

Target PartCheck::target_for(const Criterion& criterion) const {
  if (!criterion.device.empty()) return with_gpus_for(lab_, choose_target(criterion.device));
  return criterion.name == "ordering" ? built_.virtual_target : options_.target;
}

const PartRun& PartCheck::run_on(const Target& target, int attempt) {
  Attempt& latest = latest_[target.option()];
  if (latest.number >= attempt) return latest.run;
  options_.on_step(fmt::format("running `{}` on {}{}", part_.name, target.option(),
                               attempt > 1 ? ", with more samples" : ""));
  const RunOrder order{
      .program = target.is_virtual() ? built_.virtual_program : built_.real_program,
      .answer_name = built_.sources.front().path,
      .folder = fmt::format("{}/{:08x}-{}", folder_, crc32(target.option()), attempt),
      .seed = built_.seed,
      .samples = target.is_virtual() ? 1 : part_.samples * (attempt > 1 ? kMoreSamples : 1),
  };
  latest = {attempt, run_part(part_, target, order, *options_.workbench)};
  if (options_.on_run) options_.on_run(part_, target, latest.run);
  return latest.run;
}

void PartCheck::run_on_virtual_devices() {
  for (const Criterion& criterion : part_.criteria) {
    if (const Target target = target_for(criterion); target.is_virtual()) run_on(target, 1);
  }
}

CriterionResult PartCheck::judge_on(const Criterion& criterion, const Target& target) {
  CriterionResult result{.name = criterion.name, .device = target.option()};
  const auto with = [&](Verdict verdict, const std::string& detail) {
    result.verdict = verdict;
    result.detail = detail;
    return result;
  };
  const auto cannot_show = [&](const std::string& reason) {
    if (target.is_virtual()) return with(Verdict::inconclusive, reason);
    CriterionResult modelled = judge_on(criterion, built_.virtual_target);
    modelled.detail += fmt::format(" (modelled, because on the real GPU {})", reason);
    return modelled;
  };

  for (int attempt = 1;; ++attempt) {
    const PartRun& run = run_on(target, attempt);
    switch (run.state) {
      case PartRun::State::complete: break;
      case PartRun::State::unsupported: return with(Verdict::inconclusive, run.reason);
      case PartRun::State::unavailable: return cannot_show(run.reason);
      case PartRun::State::not_attempted:
        return with(criterion.is_gate() ? Verdict::skipped : Verdict::fail, run.reason);
      case PartRun::State::timed_out:
        // Only the virtual GPU's limit, which is on CPU time, proves that a program hangs.
        if (!target.is_virtual() &&
            run_on(built_.virtual_target, 1).state == PartRun::State::broken) {
          return judge_on(criterion, built_.virtual_target);
        }
        return with(Verdict::inconclusive, run.reason + "; the machine may have been too busy");
      case PartRun::State::broken:
        if (reported_breakages_.insert(run.reason).second) return with(Verdict::fail, run.reason);
        // What made the program stop may itself be an ordering error.
        if (criterion.name == "ordering" && !ordering_errors(*run.traces.back()).empty()) break;
        return with(Verdict::skipped, "the program did not finish");
    }
    const Judgement judgement = judge_run(lab_, part_, criterion, run);
    result.illustration = judgement.illustration;
    switch (judgement.answer) {
      case judge::Answer::pass: return with(Verdict::pass, judgement.detail);
      case judge::Answer::fail:
        result.partial_credit = partial_credit(criterion, [&](double threshold) {
          Criterion lowered = criterion;
          lowered.threshold = threshold;
          return judge_run(lab_, part_, lowered, run).answer == judge::Answer::pass;
        });
        return with(Verdict::fail, judgement.detail);
      case judge::Answer::cannot_show: return cannot_show(judgement.detail);
      case judge::Answer::too_noisy: break;
    }
    if (attempt > 1 || target.is_virtual()) return with(Verdict::inconclusive, judgement.detail);
  }
}

void PartCheck::add_findings(PartResult& result) {
  // Errors come from every run, warm-ups included; the rest from the run that the timeline shows.
  const std::string own_device = target_for(part_.criteria.front()).option();
  for (const auto& [device, attempt] : latest_) {
    const Trace& trace = *attempt.run.traces.back();
    add_new_findings(result, correctness_findings(trace), cause_and_line);
    if (result.learner && device != own_device) continue;
    if (auto learner = median_sample(attempt.run, "learner")) {
      result.learner = std::move(learner);
      result.baseline = median_sample(attempt.run, "baseline");
    }
  }
  if (!result.learner) return;
  const Trace& trace = *result.learner->trace;
  // The sample's errors are among those of the whole run, which may tell them by other lines.
  const Window window = Window::of(result.learner->phase);
  add_new_findings(result, analyse(trace, window).findings, &Finding::cause);
  const bool has_failed =
      std::ranges::count(result.criteria, Verdict::fail, &CriterionResult::verdict) > 0;
  if (has_failed && !trace.device().is_modelled) add_modelled_findings(result);
}

// A real GPU does not show which bytes a kernel touches, so its trace cannot prove a wait needless.
void PartCheck::add_modelled_findings(PartResult& result) {
  const std::optional<Snapshot> learner =
      median_sample(run_on(built_.virtual_target, 1), "learner");
  if (!learner) return;
  std::vector<Finding> modelled = analyse(*learner->trace, Window::of(learner->phase)).findings;
  for (Finding& finding : modelled) {
    finding.message += " This was found on the virtual GPU, and its times are modelled.";
    finding.operations.clear();  // They are not those of the timeline.
  }
  add_new_findings(result, std::move(modelled), &Finding::cause);
}

PartResult PartCheck::judge() {
  PartResult result{.name = part_.name, .title = part_.title, .sources = built_.sources};
  bool values_wrong = false;
  for (const Criterion& criterion : part_.criteria) {
    CriterionResult& judged =
        result.criteria.emplace_back(judge_on(criterion, target_for(criterion)));
    // Work that was skipped is always fast.
    if (values_wrong && !criterion.is_gate() && criterion.points > 0 &&
        judged.verdict == Verdict::pass) {
      judged = {criterion.name, Verdict::skipped, "it counts once `values` passes"};
    }
    values_wrong |= criterion.name == "values" && judged.verdict == Verdict::fail;
  }
  add_findings(result);
  excuse_survived_calls(result);
  withhold_cures_if_assessed(result.findings);
  return result;
}

}  // namespace overlap
