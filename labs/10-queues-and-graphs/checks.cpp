#include <fmt/ranges.h>

#include <bitset>
#include <map>
#include <numeric>
#include <set>
#include <span>

#include "analysis/order/call_order.hpp"
#include "expected.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"

using namespace overlap::judge;
using overlap::Index;

namespace {

constexpr std::size_t kStepsOfBothHalves = std::size_t{2} * kFrameSteps;
constexpr const char* kOtherLengths = "other_lengths";
constexpr const char* kHardestLengths = "hardest_lengths";

void expect_words(const Words& expected) {
  expect_values<std::uint32_t>("words", expected.size(),
                               [&](std::size_t i) { return expected[i]; });
}

void expect_runs(const char* kernel, std::size_t needed, const std::string& needed_by,
                 const char* phase = "learner") {
  for (const Sample& sample : samples(phase)) {
    const std::size_t ran = launches_of(sample, kernel).size();
    if (ran == needed) continue;
    fail(fmt::format("the given kernel {} ran {} times in the timed run, and {} need {}", kernel,
                     ran, needed_by, needed));
  }
}

// The most of a frame's steps in this graph that one of them comes after.
std::size_t most_steps_before_one(const overlap::GraphTopology& graph,
                                  const std::vector<Index>& step_nodes) {
  // For each node: the steps that have run once it has.
  std::vector<std::bitset<kStepsOfBothHalves>> done(graph.nodes.size());
  for (std::size_t step = 0; step < step_nodes.size(); ++step) done.at(step_nodes[step]).set(step);
  for (std::size_t node = 0; node < done.size(); ++node) {
    for (const Index earlier : graph.nodes[node].dependencies) done[node] |= done.at(earlier);
  }
  std::size_t most = 0;
  for (const Index node : step_nodes) most = std::max(most, done[node].count() - 1);
  return most;
}

// The same for a whole frame, which may be several graphs.
std::size_t most_steps_before_one(const overlap::Trace& trace,
                                  std::span<const overlap::Operation* const> steps) {
  std::map<Index, std::vector<Index>> nodes_by_call;
  for (const overlap::Operation* step : steps) {
    if (!step->in_graph) fail("tiny_step was launched on its own, and not as part of a graph");
    if (step->graph_node == overlap::kNone || trace.calls[step->call].graph == overlap::kNone) {
      cannot_show("the graph's edges were not recorded");
    }
    nodes_by_call[step->call].push_back(step->graph_node);
  }
  overlap::analysis::CallOrder order(trace, steps.front()->call);
  for (Index call = steps.front()->call; call <= steps.back()->call; ++call)
    order.add(trace.calls[call]);
  std::size_t most = 0;
  for (const auto& [call, nodes] : nodes_by_call) {
    std::size_t before = most_steps_before_one(trace.graphs.at(trace.calls[call].graph), nodes);
    for (const auto& [other, its_nodes] : nodes_by_call) {
      if (other < call && order.is_before(other, call)) before += its_nodes.size();
    }
    most = std::max(most, before);
  }
  return most;
}

std::size_t total_of(const PassCounts& passes) {
  return std::accumulate(passes.begin(), passes.end(), std::size_t{0});
}

// What went wrong with those requests that are not timed. Empty if nothing did.
std::string mistake_in(const std::string& name, const PassCounts& passes) {
  if (number(name + " changed plates") != 0) {
    return "a request's plate was overwritten: it is the caller's, and only to be read";
  }
  const Words expected = expected_plates(seed(), passes);
  const auto wrong = std::ranges::mismatch(expected, output<std::uint32_t>(name)).in1;
  if (wrong != expected.end()) {
    return fmt::format("a request of {} passes got a wrong result",
                       passes[(wrong - expected.begin()) / kPlateCells]);
  }
  const std::size_t ran = launches_of(samples(name).front(), "relax").size();
  if (ran == total_of(passes)) return "";
  return fmt::format("the given kernel relax ran {} times, and requests of {} passes need {}", ran,
                     fmt::join(passes, ", "), total_of(passes));
}

// The numbers that the harness chose by rehearsing every one, which only the virtual GPU can do.
PassCounts hardest_passes() { return output<int>("hardest passes"); }

// Returns the most launches that any of the phase's requests took.
std::size_t expect_few_launches(const char* phase, const PassCounts& pass_counts) {
  std::size_t most = 0;
  for (const Sample& sample : samples(phase)) {
    const Operations all = launches_of(sample, "relax");
    std::size_t next = 0;
    for (const int passes : pass_counts) {
      std::set<Index> calls;
      for (int pass = 0; pass < passes && next < all.size(); ++pass)
        calls.insert(all[next++]->call);
      most = std::max(most, calls.size());
      if (most <= kMostLaunches) continue;
      fail(fmt::format(
          "the host made {} launches for a request of {} passes, and {} are allowed. A graph's "
          "launch counts as one, so put many passes in a graph, and leave few outside",
          most, passes, kMostLaunches));
    }
  }
  return most;
}

}  // namespace

TEST(queues, values) {
  expect_runs("slow_step", std::size_t{kChains} * kChainSteps, "the chains");
  expect_words(expected_hashes(seed(), static_cast<int>(number("rounds"))));
}

TEST(queues, ordering) { expect_no_ordering_errors(); }

TEST(queues, speed) {
  // Several threads sometimes happen on a good order, and so would pass or fail by luck.
  for (const Sample& sample : samples("learner")) {
    std::set<Index> threads;
    for (const overlap::Operation* step : sample.kernels())
      threads.insert(sample.trace->calls[step->call].thread);
    if (threads.size() <= 1) continue;
    fail(fmt::format(
        "{} host threads made the launches, which leaves their order in the queues to chance",
        threads.size()));
  }
  expect_gain();
}

TEST(graph, values) {
  const std::string frames = fmt::format("{} frames", kFrames);
  expect_runs("exchange", kFrames, frames);
  expect_runs("tiny_step", kFrames * kStepsOfBothHalves, frames);
  expect_runs("count_frame", kFrames, frames);
  expect_words(expected_state(seed()));
}

TEST(graph, ordering) { expect_no_ordering_errors(); }

// Judged on the edges, because recording slows every node enough to hide what a second branch
// gains.
TEST(graph, branches) {
  std::size_t most = 0;
  for (const Sample& sample : samples("learner")) {
    const Operations steps = launches_of(sample, "tiny_step");
    for (std::size_t first = 0; first < steps.size(); first += kStepsOfBothHalves) {
      const std::size_t count = std::min(kStepsOfBothHalves, steps.size() - first);
      most = std::max(most, most_steps_before_one(*sample.trace, {&steps[first], count}));
    }
  }
  const bool are_apart = most < kFrameSteps;
  expect(are_apart,
         are_apart ? "no step of one half waits for a step of the other"
                   : fmt::format("one half waits for the other: a frame's last step comes after {} "
                                 "others, and only {} are of its own half",
                                 most, kFrameSteps - 1));
}

TEST(graph, speed) { expect_gain(); }

TEST(requests, values) {
  const PassCounts passes = timed_passes(seed());
  expect_runs("relax", total_of(passes),
              fmt::format("requests of {} passes", fmt::join(passes, ", ")));
  expect_words(expected_plates(seed(), passes));
  if (const std::string why = mistake_in(kOtherLengths, extreme_passes()); !why.empty()) fail(why);
  expect_all_released("solver");
}

TEST(requests, ordering) {
  expect_no_ordering_errors();
  // What `values` fails for already is not told again.
  if (!mistake_in(kOtherLengths, extreme_passes()).empty()) return;
  if (const std::string why = mistake_in(kHardestLengths, hardest_passes()); !why.empty())
    fail(why);
}

TEST(requests, launches) {
  const std::size_t most = std::max({expect_few_launches(kOtherLengths, extreme_passes()),
                                     expect_few_launches(kHardestLengths, hardest_passes())});
  expect(true, fmt::format("at most {} for any request from {} to {} passes ({} allowed)", most,
                           kLeastPasses, kMostPasses, kMostLaunches));
}

// Time alone cannot tell: where launching a graph is cheap, a graph of one pass is quick too.
TEST(requests, speed) {
  expect_few_launches("learner", timed_passes(seed()));
  expect_gain();
}
