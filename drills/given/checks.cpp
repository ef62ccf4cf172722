// These run in the drill's own folder, which has a plan for each part.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/quantities.hpp"
#include "judge/case.hpp"
#include "judge/judge.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"
#include "plan.hpp"
#include "trace/whole_file.hpp"

using namespace overlap::judge;

namespace {

using Words = std::array<std::uint32_t, kWords>;

drill::Plan plan_of(const std::string& part) {
  return drill::parse_plan(overlap::read_file(part + ".plan"));
}

Words loaded(int tile) {
  Words words;
  for (int i = 0; i < kWords; ++i) words[i] = labkit::random_bits(seed(), tile * kWords + i);
  return words;
}

Words blended(const Words& in, drill::Blend blend) {
  Words sums, out;
  for (int i = 0; i < kWords; ++i) sums[i] = blend.weight * in[i] + in[(i + blend.near) % kWords];
  for (int i = 0; i < kWords; ++i) out[i] = sums[i] ^ sums[(i + blend.far) % kWords];
  return out;
}

/// labkit::slow_hash, with the loop over words inside, where the compiler can vectorise it.
Words staged(const drill::PlanStep& step, const Words& in, const Words& with) {
  Words words;
  const std::uint32_t stamp = drill::stamp_of(step.name);
  for (int i = 0; i < kWords; ++i) words[i] = drill::first_word(in[i], with[i], step.key, stamp);
  const int rounds = drill::cost_of(step.name) * static_cast<int>(number("rounds"));
  std::uint32_t salt = seed();
  for (int round = 0; round < rounds; ++round, ++salt) {
    for (std::uint32_t& word : words) word = labkit::mix(word + salt);
  }
  return words;
}

void expect_stages_launched(const drill::Plan& plan) {
  for (const Sample& sample : samples("learner")) {
    for (const drill::Stage& stage : drill::kStages) {
      const auto needed = std::ranges::count(plan, stage.name, &drill::PlanStep::name);
      const auto launched = std::ssize(launches_of(sample, stage.name));
      if (launched >= needed) continue;
      fail(fmt::format("`{}` was launched {} times, and this drill's work takes {}", stage.name,
                       launched, needed));
    }
  }
}

void expect_results(const drill::Plan& plan) {
  const auto stored = output<Words>("output");
  const auto counts = output<std::uint32_t>("counts");
  if (stored.size() != kMostTiles || counts.size() != kMostTiles) fail("the results are cut short");
  std::vector<Words> tiles(plan.size());
  int results = 0;
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const drill::PlanStep& step = plan[i];
    const Words in = step.in == drill::kNoStep ? Words{} : tiles[step.in];
    if (step.name == drill::kLoad) {
      tiles[i] = loaded(step.index);
    } else if (step.name == drill::kBlend) {
      tiles[i] = blended(in, drill::blend_of(step.key));
    } else if (step.name == drill::kStore) {
      ++results;
      if (stored[step.index] != in) fail(fmt::format("job.output[{}] is wrong", step.index));
    } else if (step.name == drill::kCount) {
      ++results;
      const auto above = std::ranges::count_if(in, [&](auto word) { return word > step.key; });
      if (counts[step.index] == above) continue;
      fail(fmt::format("job.counts[{}] is {}, and should be {}", step.index, counts[step.index],
                       above));
    } else {
      tiles[i] = staged(step, in, step.with == drill::kNoStep ? Words{} : tiles[step.with]);
    }
  }
  expect(true, fmt::format("all {} results are right", results));
}

void expect_planned_values(const std::string& part) {
  const drill::Plan plan = plan_of(part);
  expect_stages_launched(plan);
  expect_all_released("open to close");
  expect_results(plan);
}

std::string family_of(overlap::Cause cause) {
  using enum overlap::Cause;
  switch (cause) {
    case stream_race:
    case unrecorded_event: return "work in two streams races";
    case host_race: return "the host races with work on the GPU";
    case thread_race: return "two host threads race";
    case kernel_race: return "threads race inside a kernel";
    case uninitialised_read: return "memory is read that nothing has written";
    default: return fmt::format("`explain` finds `{}`", overlap::name_of(cause));
  }
}

/// Finding the errors is the task, so this says of what family they are, but not where.
void expect_order() {
  std::set<std::string> families;
  for (const overlap::Trace& trace : current_case().traces) {
    for (const overlap::Finding& error : overlap::ordering_errors(trace)) {
      families.insert(family_of(error.cause));
    }
  }
  if (!families.empty()) {
    fail(fmt::format("the results depend on luck: {}", fmt::join(families, "; ")));
  }
  expect_no_ordering_errors();
}

void expect_critical_path(const std::string& part) {
  const double bound_ms = drill::critical_path(plan_of(part)) * median("yardstick", device_ms);
  const double took_ms = median("learner");
  // With one engine, copies wait for each other in ways that the programs were not written for.
  if (device().copy_engines < 2 && bound_ms < threshold() * took_ms) {
    cannot_show("one copy engine serves both directions, and drills are written for two");
  }
  const auto text = [](double milliseconds) { return overlap::duration_text(milliseconds * 1e6); };
  expect_share(
      fmt::format("of the best speed: it took {}, and its longest chain of stages takes {}",
                  text(took_ms), text(bound_ms)),
      [&](const Sample& sample) { return bound_ms / host_ms(sample); });
}

}  // namespace

TEST(mend, values) { expect_planned_values("mend"); }
TEST(mend, ordering) { expect_order(); }
TEST(mend, speed) { expect_critical_path("mend"); }

TEST(design, values) { expect_planned_values("design"); }
TEST(design, ordering) { expect_order(); }
TEST(design, speed) { expect_critical_path("design"); }
