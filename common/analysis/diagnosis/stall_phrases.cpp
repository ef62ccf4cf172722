#include "analysis/diagnosis/stall_phrases.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/describe.hpp"
#include "analysis/diagnosis/source_text.hpp"

namespace overlap::analysis {

StallPhrases::StallPhrases(const RunModel& its_model, const StallGroup& its_group,
                           const Stall& example)
    : model(its_model),
      run(model.run),
      group(its_group),
      stall(example),
      step(run.steps[stall.step]),
      call_kind(run.call_of(stall.step).kind),
      location(location_of(run.trace, stall.blamed_call(run))),
      call(call_text(run.trace, run.call_of(stall.step))),
      delay(duration_text(static_cast<double>(stall.delay))) {}

std::string StallPhrases::noun(Node node) const {
  return mention_of(run.trace, run.operation_of(node));
}

std::string StallPhrases::mention(Node node) const {
  if (node == kNone) return "other work";
  const std::string place = place_text(location_of(run.trace, run.origin_of(node)), location);
  return place.empty() ? noun(node) : fmt::format("{} ({})", noun(node), place);
}

std::string StallPhrases::subject() const {
  std::string text = noun(stall.delayed);
  if (text.starts_with("the ")) text.front() = 'T';
  return text;
}

std::string StallPhrases::delayed_work() const {
  if (stall.delayed == kNone) return "later work";
  const TimedNode& delayed = run.nodes[stall.delayed];
  if (stall.blocker == kNone || delayed.stream == run.nodes[stall.blocker].stream) {
    return mention(stall.delayed);
  }
  const bool is_same_kernel =
      delayed.work_kind == WorkKind::kernel && mention(stall.delayed) == mention(stall.blocker);
  return (is_same_kernel ? "the next " : "") + mention(stall.delayed) + " in another stream";
}

std::string StallPhrases::host_wait() const {
  if (stall.waiting_kernel != kNone) {
    return fmt::format("waited {} for {}.", delay, mention(stall.waiting_kernel));
  }
  if (stall.delay == 0 || stall.blocker == kNone) {
    return fmt::format(
        "had nothing to wait for in this run, but once nothing else holds the host, it will hold "
        "back {}.",
        delayed_work());
  }
  if (!step.blocks_host) {
    return fmt::format("kept {} waiting for {}, until {} had ended.", delayed_work(), delay,
                       mention(stall.blocker));
  }
  const bool awaits_own_copy = run.nodes[stall.blocker].step == stall.step;
  if (stall.delayed == kNone && !awaits_own_copy) {
    return fmt::format(
        "waited {} for {}, when it could have been running.",
        duration_text(static_cast<double>(run.nodes[stall.blocker].end - step.start)),
        mention(stall.blocker));
  }
  return fmt::format("held the host for {}, until {} had ended, and so {} was issued late.", delay,
                     awaits_own_copy ? "the copy" : mention(stall.blocker), delayed_work());
}

bool StallPhrases::started_late() const {
  const TimedNode& kernel = run.nodes[stall.delayed];
  return kernel.start - kernel.ready() > kTimeTolerance;
}

std::string StallPhrases::kernel_wait() const {
  return (started_late() ? "waited " : "had blocks waiting for ") + delay;
}

std::string StallPhrases::passed_stream() const {
  const std::string argument = stream_argument(run.trace, run.call_of(stall.step));
  return argument.empty() ? argument : "`" + argument + "`";
}

bool StallPhrases::program_calls(std::string_view function) const {
  return std::ranges::any_of(
      run.trace.calls, [&](const Call& each) { return run.trace.names[each.name] == function; });
}

std::string StallPhrases::rejected(const Cure& cure, std::string_view name) const {
  const auto trial = std::ranges::find(group.trials, cure, &Trial::cure);
  if (trial == group.trials.end() || group.is_cured_by(cure)) return {};
  if (trial->saving == 0) return fmt::format(" ({} would not end the run sooner.)", name);
  return fmt::format(" ({} would save only {}.)", name, duration_text(trial->saving));
}

std::string StallPhrases::thrust_fix_or(const std::string& usual_fix) const {
  const Call& blamed = run.call_of(stall.step);
  if (!calls_thrust(run.trace, blamed)) return usual_fix;
  if (step.wait == WaitKind::free) {
    return "Thrust freed temporary memory here, whatever its stream. Give the policy an allocator "
           "that keeps its memory, thrust::cuda::par_nosync(allocator).on(stream), and let each "
           "device_vector live until all the work has been issued.";
  }
  if (calling_line(run.trace, blamed.site).find("par_nosync") != std::string_view::npos) {
    return "par_nosync cannot help an algorithm that returns a value to the host. Leave it until "
           "last, or use its counterpart in CUB, which leaves the value on the device.";
  }
  return "Thrust made this call. Pass thrust::cuda::par_nosync.on(stream) as the algorithm's first "
         "argument, and leave algorithms that return a value to the host until last.";
}

}  // namespace overlap::analysis
