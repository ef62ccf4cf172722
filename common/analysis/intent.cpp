#include "analysis/intent.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace overlap::analysis {
namespace {

/// A first launch this many times shorter than a later one was a warm-up.
constexpr Nanoseconds kWarmUpRatio = 4;

/// One thread's operations from one of its waits to the next, and the calls that part them from the
/// next stage. A blocking download and an event in the legacy stream count as waits.
struct Stage {
  std::vector<Node> operations;
  std::vector<Index> streams;  ///< Sorted.
  std::vector<Index> steps;
  std::size_t first_wait = kNone;  ///< In `steps`.
  bool follows_clock = false;      ///< The thread had read a clock before it began.
  bool reads_clock = false;        ///< After the wait.
  bool reads_events = false;
  bool sets_up = false;  ///< It allocates, frees, creates or destroys after the wait.

  bool is_over() const { return first_wait != kNone; }
};

class IntentFinder {
 public:
  explicit IntentFinder(const Evidence& evidence)
      : run_(evidence.run),
        needs_(evidence.needs),
        intents_(run_.steps.size(), Intent::none),
        kernels_(run_.trace.kernels.size()),
        works_with_others_(run_.trace.streams.size()),
        feeds_another_stream_(run_.items.size()) {
    for (const Phase& phase : run_.trace.phases) {
      phase_borders_.insert(phase_borders_.end(), {phase.start, phase.end});
    }
    std::sort(phase_borders_.begin(), phase_borders_.end());
    for (Node node = 0; node < run_.items.size(); ++node) survey(node);
  }

  std::vector<Intent> find() && {
    // The first pass learns which streams the program ever uses together.
    for_each_stage([&](const Stage&, const Stage& stage, const Stage&) {
      if (stage.streams.size() < 2) return;
      for (const Index stream : stage.streams) works_with_others_[stream] = true;
    });
    for_each_stage([&](const Stage& before, const Stage& stage, const Stage& next) {
      if (!stage.steps.empty()) judge(before, stage, next);
    });
    return std::move(intents_);
  }

 private:
  struct KernelHistory {
    Node first = kNone;
    Node last = kNone;
    Nanoseconds longest = 0;
  };
  struct ThreadStages {
    Stage before, stage, next;
    bool has_read_clock = false;
  };

  void survey(Node node) {
    const Item& item = run_.items[node];
    for (const Node input : needs_.of_node[node]) {
      if (run_.items[input].stream != item.stream) feeds_another_stream_[input] = true;
    }
    if (item.lane != Lane::kernel) return;
    KernelHistory& history = kernels_[run_.operation_of(node).launch.kernel];
    history = {std::min(history.first, node), node, std::max(history.longest, item.duration())};
  }

  template <class Visit>
  void for_each_stage(Visit visit) const {
    std::map<Index, ThreadStages> threads;
    const auto shift = [&](ThreadStages& thread) {
      std::vector<Index>& streams = thread.next.streams;
      std::sort(streams.begin(), streams.end());
      streams.erase(std::unique(streams.begin(), streams.end()), streams.end());
      visit(thread.before, thread.stage, thread.next);
      thread.before = std::exchange(thread.stage, std::move(thread.next));
      thread.next = {.follows_clock = thread.has_read_clock};
    };
    for (Index index = 0; index < run_.steps.size(); ++index) {
      ThreadStages& thread = threads[run_.call_of(index).thread];
      if (run_.call_of(index).after_clock_read) {
        thread.has_read_clock = true;
        thread.next.reads_clock = thread.next.is_over();
        if (thread.next.operations.empty()) thread.next.follows_clock = true;
      }
      if (thread.next.is_over() && opens_stage(index)) shift(thread);
      add_to(thread.next, index);
    }
    for (auto& [number, thread] : threads) {
      shift(thread);
      shift(thread);
    }
  }

  bool is_blocking_download(Index index) const {
    const Step& step = run_.steps[index];
    return run_.call_of(index).kind == CallKind::blocking_copy && step.first_node < step.end_node &&
           run_.items[step.first_node].lane == Lane::download;
  }

  bool opens_stage(Index index) const {
    const Step& step = run_.steps[index];
    return !is_blocking_download(index) &&
           std::any_of(run_.items.begin() + step.first_node, run_.items.begin() + step.end_node,
                       [](const Item& item) { return item.lane != Lane::none; });
  }

  void add_to(Stage& stage, Index index) const {
    const Step& step = run_.steps[index];
    const Call& call = run_.call_of(index);
    bool waits = is_explicit_wait(call.kind) || is_blocking_download(index);
    for (Node node = step.first_node; node < step.end_node; ++node) {
      waits = waits || (call.kind == CallKind::record_event && run_.is_legacy(node));
      if (run_.items[node].lane == Lane::none || is_blocking_download(index)) continue;
      stage.operations.push_back(node);
      stage.streams.push_back(run_.items[node].stream);
    }
    if (waits && !stage.is_over()) stage.first_wait = stage.steps.size();
    stage.steps.push_back(index);
    if (!stage.is_over()) return;
    const std::string_view name =
        call.kind == CallKind::other ? run_.trace.names[call.name] : std::string_view{};
    const auto mentions = [&](std::string_view word) { return name.find(word) != name.npos; };
    stage.reads_events = stage.reads_events || mentions("EventElapsedTime");
    stage.sets_up = stage.sets_up || call.kind == CallKind::allocate ||
                    call.kind == CallKind::free || mentions("StreamCreate") ||
                    mentions("StreamDestroy");
  }

  void judge(const Stage& before, const Stage& stage, const Stage& next) {
    const Intent ending = ending_of(stage, next);
    const bool only_legacy = is_all_legacy(before) && is_all_legacy(stage) && is_all_legacy(next);
    const bool has_free_kernel = any_operation(stage, [&](Node node) {
      return is_kernel(node) && !run_.is_legacy(node) && needs_.of_node[node].empty();
    });
    // A first round that is timed on its own, or not at all, is there to load the kernels.
    const bool may_warm_up =
        ending == Intent::measurement || (ending == Intent::repeat && !stage.follows_clock);
    for (std::size_t position = 0; position < stage.steps.size(); ++position) {
      const Index index = stage.steps[position];
      if (position >= stage.first_wait && ending != Intent::none) {
        intents_[index] = ending;
      } else if (is_set_up(index, has_free_kernel) || ending == Intent::preparation ||
                 (may_warm_up && loads_for_later(index, stage)) ||
                 (only_legacy && run_.call_of(index).kind == CallKind::blocking_copy)) {
        intents_[index] = Intent::preparation;
      }
    }
    if (ending != Intent::none) legacy_sites_.clear();
  }

  Intent ending_of(const Stage& stage, const Stage& next) const {
    if (next.operations.empty()) return Intent::finish;
    if (is_warm_up(stage)) return Intent::preparation;
    if (is_measured(stage, next) && !times_one_stream_after_another(stage, next)) {
      return Intent::measurement;
    }
    if (starts_over(stage, next)) return Intent::repeat;
    const bool is_new_part = stage.sets_up && !share_a_site(stage, next) &&
                             std::max(stage.streams.size(), next.streams.size()) > 1;
    return is_new_part ? Intent::new_part : Intent::none;
  }

  template <class Predicate>
  static bool any_operation(const Stage& stage, Predicate predicate) {
    return std::any_of(stage.operations.begin(), stage.operations.end(), predicate);
  }
  bool is_kernel(Node node) const { return run_.items[node].lane == Lane::kernel; }
  const KernelHistory& history_of(Node node) const {
    return kernels_[run_.operation_of(node).launch.kernel];
  }
  bool is_all_legacy(const Stage& stage) const {
    return !any_operation(stage, [&](Node node) { return !run_.is_legacy(node); });
  }

  /// Legacy copies and sets, and first launches of kernels that do their real work later.
  bool is_warm_up(const Stage& stage) const {
    return !stage.operations.empty() && !any_operation(stage, [&](Node node) {
      if (!is_kernel(node)) return !run_.is_legacy(node);
      const KernelHistory& history = history_of(node);
      const bool is_brief = run_.items[node].duration() * kWarmUpRatio <= history.longest;
      const bool is_apart = run_.is_legacy(node) && !run_.is_legacy(history.last);
      const bool is_first = history.first >= stage.operations.front();
      return !(is_first && history.last > stage.operations.back() && (is_brief || is_apart));
    });
  }

  bool is_measured(const Stage& stage, const Stage& next) const {
    if (stage.reads_clock || stage.reads_events) return true;
    const Nanoseconds from = run_.steps[stage.steps[stage.first_wait]].end;
    const auto border = std::lower_bound(phase_borders_.begin(), phase_borders_.end(), from);
    return border != phase_borders_.end() && *border <= run_.steps[next.steps.front()].start;
  }

  /// Streams that are timed in turn, and never used together, lose their overlap to the timing.
  bool times_one_stream_after_another(const Stage& stage, const Stage& next) const {
    const auto is_lone_stream = [&](const Stage& each) {
      return each.streams.size() == 1 && !works_with_others_[each.streams.front()] &&
             !is_all_legacy(each) &&
             any_operation(each, [&](Node node) { return is_kernel(node); });
    };
    const bool only_starts_clock = stage.reads_clock && !stage.follows_clock && !stage.reads_events;
    return !only_starts_clock && is_lone_stream(stage) && is_lone_stream(next) &&
           stage.streams != next.streams;
  }

  bool is_same_work(Node first, Node second) const {
    const Item &a = run_.items[first], &b = run_.items[second];
    if (a.lane != b.lane || run_.data_of(first) != run_.data_of(second)) return false;
    const bool is_same_call = run_.site_of(first) == run_.site_of(second) && a.stream == b.stream;
    return is_same_call || (a.lane == Lane::upload && run_.data_of(first) != 0);
  }

  /// Whether the next stage begins as this one did, once its set-up was over.
  bool starts_over(const Stage& stage, const Stage& next) const {
    Nanoseconds earlier_work_ends = std::numeric_limits<Nanoseconds>::min();
    for (auto node = stage.operations.begin(); node != stage.operations.end(); ++node) {
      if (!is_same_work(*node, next.operations.front())) {
        earlier_work_ends = std::max(earlier_work_ends, run_.items[*node].end);
        continue;
      }
      std::set<Index> streams;
      for (auto rest = node; rest != stage.operations.end(); ++rest) {
        if (!run_.is_legacy(*rest)) streams.insert(run_.items[*rest].stream);
      }
      const bool keeps_streams =
          std::includes(next.streams.begin(), next.streams.end(), streams.begin(), streams.end()) ||
          std::includes(stage.streams.begin(), stage.streams.end(), next.streams.begin(),
                        next.streams.end());
      return keeps_streams && earlier_work_ends <= run_.items[*node].start + kSlack;
    }
    return false;
  }

  bool share_a_site(const Stage& stage, const Stage& next) const {
    std::set<Index> sites;
    for (const Node node : stage.operations) sites.insert(run_.site_of(node));
    return any_operation(next, [&](Node node) { return sites.contains(run_.site_of(node)); });
  }

  bool loads_for_later(Index index, const Stage& stage) const {
    const Step& step = run_.steps[index];
    return step.wait == Cause::lazy_loading && step.first_node < step.end_node &&
           is_kernel(step.first_node) && history_of(step.first_node).last > stage.operations.back();
  }

  /// Legacy work that fills buffers while the other streams have nothing to do. Once a line comes
  /// round again after a kernel, it is part of the work instead.
  bool is_set_up(Index index, bool has_free_kernel) {
    const Step& step = run_.steps[index];
    if (step.first_node == step.end_node) return false;
    const Node node = step.first_node;
    if (!run_.is_legacy(node)) {
      if (is_kernel(node)) last_stream_kernel_ = index;
      return false;
    }
    const Index first = legacy_sites_.try_emplace(run_.site_of(node), index).first->second;
    if (first < last_stream_kernel_ || run_.items[node].lane == Lane::download) return false;
    if (step.running != kNone && !run_.is_legacy(step.running)) return false;
    return is_kernel(node) ? feeds_another_stream_[node] : !has_free_kernel;
  }

  const Run& run_;
  const Dependencies& needs_;
  std::vector<Intent> intents_;
  std::vector<KernelHistory> kernels_;
  std::vector<bool> works_with_others_;     ///< By stream.
  std::vector<bool> feeds_another_stream_;  ///< By node.
  std::vector<Nanoseconds> phase_borders_;
  std::unordered_map<Index, Index> legacy_sites_;  ///< The first step at each, in this part.
  Index last_stream_kernel_ = 0;
};

}  // namespace

std::vector<Intent> find_intents(const Evidence& evidence) { return IntentFinder(evidence).find(); }

}  // namespace overlap::analysis
