#include "judge/jobs.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

void expect_both_results() {
  const auto sms = static_cast<std::size_t>(device().sm_count);
  const auto after = [input_seed = seed()](const char* repeats, std::uint32_t mask) {
    return [=, count = static_cast<int>(number(repeats))](std::size_t i) {
      return advanced(labkit::random_bits(input_seed, i), count) & mask;
    };
  };
  expect_values<std::uint32_t>("walked", sms * kWarp,
                               after("steps", static_cast<std::uint32_t>(number("last_index"))));
  expect_values<std::uint32_t>("crunched", 4 * sms * device().threads_per_sm, after("rounds", ~0U));
}

}  // namespace

TEST(predict, prediction) {
  const auto trials = output<Trial>("trials");
  const double latency_ns = number("latency_ns");
  const double most_loads_per_ns = number("most_loads_per_ns");
  std::string table = fmt::format(
      "latency {:.0f} ns, at most {:.1f} loads per ns\n"
      "walkers  predicted ns    took ns  bandwidth used\n",
      latency_ns, most_loads_per_ns);
  std::size_t right = 0;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    const std::string phase = fmt::format("trial {}", i + 1);
    const double overhead_ms = median(fmt::format("no steps {}", i + 1), device_ms);
    const Measure step_ns = [&](const Sample& sample) {
      return 1e6 * (device_ms(sample) - overhead_ms) / trial.steps;
    };
    right += predicts(trial.predicted_ns, phase, step_ns) ? 1 : 0;
    const double took_ns = median(phase, step_ns);
    table += fmt::format("{:>7}{:>14.0f}{:>11.0f}{:>15.0f}%\n", trial.walkers, trial.predicted_ns,
                         took_ns, 100 * std::min(1.0, trial.walkers / took_ns / most_loads_per_ns));
  }
  illustrate(table);
  expect_all_predicted(right, trials.size());
}

TEST(streams, values) {
  expect_both_results();
  // By the whole name, which tells them from part 3's walk_and_crunch.
  for (const Sample& sample : samples("learner")) {
    for (const char* given : {"walk", "crunch"}) {
      const auto is_given = [&](const overlap::Operation* kernel) {
        return sample.trace->kernels[kernel->launch.kernel].name == given;
      };
      if (std::ranges::any_of(sample.kernels(), is_given)) continue;
      fail(fmt::format("`{}` was never launched: this part is for the two given kernels", given));
    }
  }
}

TEST(streams, ordering) { expect_no_ordering_errors(); }
TEST(streams, speed) { expect_gain(); }

TEST(roles, values) {
  for (const Sample& sample : samples("learner")) {
    const std::size_t launches = sample.kernels().size();
    if (launches != 1)
      fail(fmt::format("this part allows one launch, and there were {}", launches));
  }
  expect_both_results();
}

TEST(roles, ordering) { expect_no_ordering_errors(); }
TEST(roles, speed) { expect_gain(); }
