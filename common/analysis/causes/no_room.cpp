// A kernel waits because other kernels have taken the SMs.

#include <fmt/format.h>

#include "analysis/diagnosis/stall_phrases.hpp"
#include "analysis/diagnosis/stall_search.hpp"

namespace overlap::analysis {
namespace {

class NoRoomRule final : public StallRule {
 public:
  NoRoomRule()
      : StallRule(Cause::no_room, Severity::note,
                  {.constraint = Constraint::sm_room, .is_reported_without_gain = true}) {}

  std::vector<Stall> find(const RunModel& model) const override {
    return contentions(model, ContentionKind::sm_room);
  }

  std::string message(const StallPhrases& say) const override {
    const Contention& contention = *say.stall.contention;
    const Launch& blocker = say.run.operation_of(say.stall.blocker).launch;
    if (is_at_grid_limit(say.stall)) {
      return fmt::format(
          "{} waited {} although the SMs had room, because the GPU runs at most {} kernels at once "
          "(its limit of resident grids).",
          say.subject(), say.delay, say.run.trace.device().resident_grids);
    }
    if (!contention.scarce) {
      return fmt::format(
          "{} waited {} behind {}, whose {} blocks were still being placed. No kernel overtakes an "
          "earlier one of the same priority.",
          say.subject(), say.delay, say.mention(say.stall.blocker), blocker.blocks);
    }
    return fmt::format(
        "{} {}, because the SMs had no {} to spare: there was room for {} blocks. {} was running, "
        "with {} blocks of {} threads.",
        say.subject(), say.kernel_wait(), name_of(*contention.scarce), blocks_that_fit(say),
        say.mention(say.stall.blocker), blocker.blocks, blocker.threads_per_block);
  }

  std::optional<std::vector<Cure>> cures(const RunModel& model,
                                         const StallGroup& group) const override {
    const Stall& stall = group.worst();
    std::vector<Cure> candidates;
    if (!is_at_grid_limit(stall) &&
        model.run.site_of(stall.delayed) != model.run.site_of(stall.blocker)) {
      if (could_go_first(model.run, stall)) candidates.push_back({Constraint::issue_order});
      if (!outranks_blocker(model.run, stall)) candidates.push_back({Constraint::priority});
    }
    candidates.push_back({Constraint::sm_room});
    return candidates;
  }

  std::string fix(const StallPhrases& say) const override {
    if (is_at_grid_limit(say.stall)) {
      return "Neither more streams nor a graph lifts that limit. Let one launch do many of these "
             "jobs, with a block or more for each.";
    }
    const std::string delayed = say.noun(say.stall.delayed);
    if (say.group.is_cured_by({Constraint::issue_order})) {
      return fmt::format("Launch {} first: {} then fills the room that is left.", delayed,
                         say.mention(say.stall.blocker));
    }
    if (say.group.is_cured_by({Constraint::priority})) {
      return fmt::format(
          "Launch {} in a stream of higher priority, from cudaStreamCreateWithPriority. It then "
          "goes first when blocks end.{}",
          delayed, say.rejected({Constraint::issue_order}, "Launching it first"));
    }
    if (say.group.is_cured_by({Constraint::sm_room})) {
      return fmt::format(
          "If the GPU is full of useful work, nothing is wrong, and more streams cannot help. "
          "Otherwise leave room for both, with fewer or smaller blocks. That pays only if the "
          "smaller grids take no longer.{}{}{}",
          say.rejected({Constraint::issue_order}, "Moving only this launch ahead"),
          say.rejected({Constraint::priority}, "A higher priority"), what_was_tried(say));
    }
    return "The GPU is full, so neither more streams nor another order would end the run sooner." +
           what_was_tried(say) + cure_for_latency(say);
  }

 private:
  static bool is_at_grid_limit(const Stall& stall) {
    return !stall.contention->scarce && stall.contention->room > 0;
  }
  static bool is_green(const Run& run, Node node) {
    return run.context_of(run.nodes[node].stream) != run.root_context_of(run.nodes[node].stream);
  }

  static std::string blocks_that_fit(const StallPhrases& say) {
    const std::uint64_t room = say.stall.contention->room;
    const std::uint64_t blocks = say.run.operation_of(say.stall.delayed).launch.blocks;
    if (room > 0) return fmt::format("only {} of its {}", room, blocks);
    // The room is worked out from the launches. A kernel that started on time did find some.
    return say.started_late() ? "none of its" : "hardly any of its";
  }

  /// Why the means that the program uses to let the kernel through did not.
  static std::string what_was_tried(const StallPhrases& say) {
    if (is_green(say.run, say.stall.delayed) && !is_green(say.run, say.stall.blocker)) {
      return fmt::format(
          " Its green context keeps no SMs free, because {} is outside any and may use them all: "
          "put that in a green context made of the split's remainder.",
          say.noun(say.stall.blocker));
    }
    if (!outranks_blocker(say.run, say.stall)) return {};
    return fmt::format(
        " Its stream has the higher priority, but that cannot stop blocks that are running: "
        "shorter blocks in {} would let it in sooner.",
        say.noun(say.stall.blocker));
  }

  static std::string cure_for_latency(const StallPhrases& say) {
    if (is_green(say.run, say.stall.delayed)) return {};
    const Launch& blocker = say.run.operation_of(say.stall.blocker).launch;
    const bool has_waves = waves_of(blocker, say.model.workload.shape_of(say.stall.blocker)) > 1;
    return fmt::format(
        " If this kernel is urgent, {}give it and the bulk work a set of SMs each (a green "
        "context).",
        has_waves && !outranks_blocker(say.run, say.stall)
            ? "use a stream from cudaStreamCreateWithPriority, which goes first when blocks end, "
              "or "
            : "");
  }
};

}  // namespace

const Rule& no_room_rule() { return instance_of<NoRoomRule>(); }

}  // namespace overlap::analysis
