// A kernel's blocks would fit, but not with the SM's present split between L1 and shared memory.

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "analysis/describe.hpp"
#include "analysis/diagnosis/stall_phrases.hpp"
#include "analysis/diagnosis/stall_search.hpp"

namespace overlap::analysis {
namespace {

class CarveoutRule final : public StallRule {
 public:
  CarveoutRule()
      : StallRule(Cause::carveout, Severity::warning, {.constraint = Constraint::carveout}) {}

  std::vector<Stall> find(const RunModel& model) const override {
    return contentions(model, ContentionKind::carveout);
  }

  std::string message(const StallPhrases& say) const override {
    return fmt::format(
        "{} {}, although its blocks would fit. It wants each SM set to {} of shared memory{}, but "
        "{} had set {}, and a busy SM cannot change its split between L1 cache and shared memory.",
        say.subject(), say.kernel_wait(), bytes_text(carveout_of(say, say.stall.delayed).set),
        reason_for_split(say), say.mention(say.stall.blocker),
        bytes_text(carveout_of(say, say.stall.blocker).set));
  }

  std::string fix(const StallPhrases& say) const override {
    const Trace& trace = say.run.trace;
    const std::string blocker = describe(trace, say.run.operation_of(say.stall.blocker));
    if (const std::optional<Node> giver = with_preference_for_both(say)) {
      const Node taker = *giver == say.stall.blocker ? say.stall.delayed : say.stall.blocker;
      return fmt::format(
          "Give {0} the carveout preference that {1} has ({2}%): there is room for both in that. "
          "Call cudaFuncSetAttribute({3}, cudaFuncAttributePreferredSharedMemoryCarveout, {2}).",
          say.noun(taker), say.noun(*giver), preference_of(say, *giver),
          describe(trace, say.run.operation_of(taker)));
    }
    if (outgrows_preference(say)) {
      return fmt::format(
          "Use less shared memory in each block of {}, so that both kernels fit in the {} that {} "
          "set. A preference of 100% for both would let them share an SM too, but it takes their "
          "L1 cache, which can cost more than the overlap gains.",
          say.noun(say.stall.delayed), bytes_text(carveout_of(say, say.stall.blocker).set),
          say.noun(say.stall.blocker));
    }
    const Carveout& wanted = carveout_of(say, say.stall.delayed);
    const bool one_suffices = wanted.accepts(trace.device().shared_bytes_per_sm);
    std::string text = fmt::format(
        "Set the carveout preference of {} to 100%: cudaFuncSetAttribute({}, "
        "cudaFuncAttributePreferredSharedMemoryCarveout, 100).",
        one_suffices ? "`" + blocker + "`" : "both kernels", one_suffices ? blocker : "kernel");
    for (const Node kernel : {say.stall.blocker, say.stall.delayed}) {
      const int preference = preference_of(say, kernel);
      if (preference < 0 || preference == 100) continue;
      text += fmt::format(
          " That takes L1 cache from {}, which prefers {}%. If it needs the cache, keep that "
          "preference for both, and use less shared memory a block.",
          say.noun(kernel), preference);
      break;
    }
    if (!carveout_of(say, say.stall.blocker).accepts(wanted.set)) return text;
    return fmt::format("{} Or, if the order is yours to choose, launch {} first.", text,
                       say.noun(say.stall.delayed));
  }

 private:
  static int preference_of(const StallPhrases& say, Node kernel) {
    return say.run.operation_of(kernel).launch.carveout_preference;
  }

  /// Whether both kernels prefer the same split, and one block of the delayed one is too large for
  /// it.
  static bool outgrows_preference(const StallPhrases& say) {
    const int preference = preference_of(say, say.stall.delayed);
    return preference >= 0 && preference == preference_of(say, say.stall.blocker) &&
           shared_bytes_of_block(say) > carveout_of(say, say.stall.blocker).set;
  }

  static int shared_bytes_of_block(const StallPhrases& say) {
    return say.model.workload.shape_of(say.stall.delayed).occupancy.use.shared_bytes;
  }

  /// Why the delayed kernel wants its split, where its source does not show that.
  static std::string reason_for_split(const StallPhrases& say) {
    if (outgrows_preference(say)) {
      return fmt::format(
          " (its preference gives too little: one block takes {}, with what CUDA adds to each)",
          bytes_text(shared_bytes_of_block(say)));
    }
    const Launch& launch = say.run.operation_of(say.stall.delayed).launch;
    const bool declares_none =
        block_shape(say.run.trace.kernels[launch.kernel], launch).shared_bytes == 0 &&
        launch.carveout_preference < 0;
    return declares_none ? " (CUDA takes some for every block, even one that declares none)" : "";
  }

  static Occupancy occupancy_with(const StallPhrases& say, Node kernel, int preference) {
    const Trace& trace = say.run.trace;
    const Launch& launch = say.run.operation_of(kernel).launch;
    BlockShape shape = block_shape(trace.kernels[launch.kernel], launch);
    shape.carveout_preference = preference;
    return occupancy_of(trace.device(), shape);
  }

  /// Whether a block of the delayed kernel would join the blocker's, if both had this preference.
  static bool share_sms_with(const StallPhrases& say, int preference) {
    const Trace& trace = say.run.trace;
    const Occupancy resident = occupancy_with(say, say.stall.blocker, preference);
    const Occupancy newcomer = occupancy_with(say, say.stall.delayed, preference);
    const Operation& blocker = say.run.operation_of(say.stall.blocker);
    const Index context = trace.streams[blocker.stream].context;
    const int own_sms = context < trace.contexts.size() ? trace.contexts[context].sm_count : 0;
    const std::uint64_t sms = std::max(1, own_sms > 0 ? own_sms : trace.device().sm_count);
    const auto blocks = static_cast<int>(std::min<std::uint64_t>(
        (blocker.launch.blocks + sms - 1) / sms, resident.most_blocks_per_sm));
    return newcomer.carveout.accepts(resident.carveout.set) &&
           blocks * resident.use.shared_bytes + newcomer.use.shared_bytes <= resident.carveout.set;
  }

  /// The kernel whose preference would do for both. A preference is there to keep some L1 cache,
  /// so of two it is the smaller.
  static std::optional<Node> with_preference_for_both(const StallPhrases& say) {
    const auto [lower, higher] =
        std::minmax({say.stall.blocker, say.stall.delayed},
                    [&](Node a, Node b) { return preference_of(say, a) < preference_of(say, b); });
    if (preference_of(say, lower) == preference_of(say, higher)) return std::nullopt;
    const Node giver = preference_of(say, lower) >= 0 ? lower : higher;
    if (!share_sms_with(say, preference_of(say, giver))) return std::nullopt;
    return giver;
  }

  static const Carveout& carveout_of(const StallPhrases& say, Node kernel) {
    return say.model.workload.shape_of(kernel).occupancy.carveout;
  }
};

}  // namespace

const Rule& carveout_rule() { return instance_of<CarveoutRule>(); }

}  // namespace overlap::analysis
