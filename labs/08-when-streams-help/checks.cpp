#include <array>
#include <map>

#include "cases.hpp"
#include "judge/jobs.hpp"
#include "judge/leaks.hpp"
#include "labkit/statistics.hpp"
#include "trace/occupancy.hpp"

using namespace overlap::judge;

namespace {

// Whether the SM has too little of this resource for that many blocks.
bool runs_out(Limit limit, const Sm& sm, const Block& block, std::int64_t blocks) {
  switch (limit) {
    case Limit::threads: return blocks * block.threads > sm.threads;
    case Limit::registers:
      return blocks * block.threads * block.registers_per_thread > sm.registers;
    case Limit::shared_memory:
      return blocks * (block.shared_bytes + sm.reserved_shared_bytes) > sm.shared_bytes;
    case Limit::block_slots: return blocks > sm.block_slots;
  }
  return false;
}

bool holds(const Sm& sm, const Block& block, std::int64_t blocks) {
  return std::ranges::none_of(
      std::array{Limit::threads, Limit::registers, Limit::shared_memory, Limit::block_slots},
      [&](Limit limit) { return runs_out(limit, sm, block, blocks); });
}

std::string describe(const Fit& fit) {
  const auto limit = static_cast<std::size_t>(fit.limit);
  return fmt::format("{}, {}", fit.blocks,
                     limit < std::size(kLimitNames) ? kLimitNames[limit] : "?");
}

overlap::Occupancy true_occupancy(const Block& block) {
  return overlap::occupancy_of(device(),
                               {block.threads, block.registers_per_thread, block.shared_bytes});
}

// Empty if the answer is right.
std::string mistake_in(const Fit& answer, const Sm& sm, const Block& block) {
  const std::int64_t one_more = std::int64_t{answer.blocks} + 1;
  if (!holds(sm, block, answer.blocks)) return "too many blocks";
  if (holds(sm, block, one_more)) return "too few blocks";
  return runs_out(answer.limit, sm, block, one_more) ? "" : "the right count but the wrong limit";
}

// The speed-up of each of a workload's samples in streams, over its median in one stream.
Measure speedup_of(std::size_t workload) {
  const double serial_ms = median(fmt::format("serial {}", workload + 1), device_ms);
  return [serial_ms](const Sample& sample) { return serial_ms / device_ms(sample); };
}

// These are not run. Their blocks all take equally long, so whole waves give the time.
void expect_rule_holds_elsewhere() {
  const auto predictions = output<double>("made-up predictions");
  std::size_t index = 0;
  for (const auto& [jobs, blocks_per_job, at_once] : made_up_workloads(seed())) {
    const auto waves = [room = at_once](int blocks) { return (blocks + room - 1) / room; };
    const double speedup = 1.0 * jobs * waves(blocks_per_job) / waves(jobs * blocks_per_job);
    const double predicted = predictions.at(index++);
    if (labkit::accuracy(predicted, speedup) >= threshold()) continue;
    fail(fmt::format("but on a made-up GPU it is too {} for {} jobs of {:.2f} waves each",
                     predicted > speedup ? "high" : "low", jobs, 1.0 * blocks_per_job / at_once));
  }
}

// `hashes` holds each key after that many rounds, all computed on the GPU.
void expect_stretched(std::vector<std::uint32_t> keys, int rounds_at_scale_1) {
  const int rounds = std::max(1, static_cast<int>(rounds_at_scale_1 * scale()));
  // A round at a time over all the keys, which the compiler can vectorise.
  for (int round = 0; round < rounds; ++round) {
    for (std::uint32_t& key : keys) key = stretch(key, 1);
  }
  expect_values<std::uint32_t>("hashes", keys.size(), [&](std::size_t i) { return keys[i]; });
  for (const Sample& sample : samples("learner")) {
    if (sample.kernels().empty()) fail("no kernel was launched: the GPU must do the hashing");
    if (!sample.downloads().empty())
      fail("data was copied to the host: the GPU must do the hashing");
  }
}

std::vector<std::uint32_t> seeded_keys(std::size_t count) {
  std::vector<std::uint32_t> keys(count);
  labkit::fill_random(keys.data(), count, seed());
  return keys;
}

void expect_series_hashed(const std::string& name, const std::vector<AccountPlan>& plans) {
  expect_values<std::uint32_t>(name, keys_in(plans), [&](std::size_t i) {
    return expected_hash(seed(), plans, i, kRoundsOfSeries);
  });
}

// The first calls may each allocate a table to keep. It is a leak only if that never ends.
void expect_allocating_ends() {
  if (keeps_anything(samples("one call").back())) expect_all_released("learner");
}

// A ring that outlasts the longest series has not shown what it does when it comes round. A design
// that allocates more tables as it needs them is no ring.
void expect_ring_came_round() {
  if (number("tables kept") <= kMostTables) return;
  if (allocations_kept(samples(kSmallCalls).front()) > 0) return;
  fail(fmt::format(
      "{} calls in a row each filled a table of its own. A ring may have at most {} tables: "
      "however long it is, it comes round, and must then wait",
      kMostTables + 1, kMostTables));
}

}  // namespace

TEST(occupancy, prediction) {
  const auto answers = output<Fit>("fits");
  const std::vector<Shape> shapes = shapes_to_fit(
      seed(), {device().threads_per_sm, device().registers_per_sm, device().shared_bytes_per_sm,
               device().blocks_per_sm, device().reserved_shared_bytes_per_block});
  std::string table =
      "Examples, which are not scored:\n"
      "threads  registers  shared KiB  you said           CUDA says\n";
  std::map<std::string, int> mistakes;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const auto& [sm, block] = shapes[i];
    const std::string mistake = mistake_in(answers.at(i), sm, block);
    if (i >= kExampleShapes) {
      ++mistakes[mistake];
      continue;
    }
    const overlap::Occupancy truth = true_occupancy(block);
    table += fmt::format("{:>7}{:>11}{:>12}  {:<19}{}\n", block.threads, block.registers_per_thread,
                         block.shared_bytes / 1024, describe(answers[i]),
                         mistake.empty()
                             ? "the same"
                             : fmt::format("{}, {}", truth.blocks_per_sm, name_of(truth.limit)));
  }
  illustrate(table);
  std::string detail = fmt::format("{} of {} hidden block shapes right, on made-up SMs",
                                   mistakes[""], kScoredShapes);
  mistakes.erase("");
  for (const auto& [mistake, count] : mistakes)
    detail += fmt::format("; {} for {}", mistake, count);
  expect(mistakes.empty(), detail);
}

TEST(predict, prediction) {
  const auto predictions = output<double>("predictions");
  const std::vector<Workload> cases = workloads(seed());
  std::string table = "Examples, which are not scored:\njobs  waves each  predicted      ran\n";
  std::string misses;
  std::size_t right = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const std::string phase = fmt::format("streams {}", i + 1);
    const double predicted = predictions.at(i);
    const double ran = median(phase, speedup_of(i));
    if (i < kExampleWorkloads) {
      table += fmt::format("{:>4}{:>12.2f}{:>10.2f}x{:>8.2f}x\n", cases[i].jobs,
                           cases[i].percent / 100.0, predicted, ran);
    } else if (predicts(predicted, phase, speedup_of(i))) {
      ++right;
    } else {
      misses += fmt::format("; too {} for {}", predicted > ran ? "high" : "low", cases[i].kind);
    }
  }
  illustrate(table);
  expect(misses.empty(),
         fmt::format("{} of {} hidden workloads within {:.0f}%{}", right,
                     cases.size() - kExampleWorkloads, 100 * (1 - threshold()), misses));
  if (misses.empty()) expect_rule_holds_elsewhere();
}

TEST(batch, values) {
  const std::size_t jobs = jobs_in_batch(device().sm_count);
  expect_stretched(seeded_keys(jobs * kKeysPerJob), kRounds);
  if (HasFailure()) return;
  expect_values<std::uint32_t>(
      kBigBatch, std::size_t{kJobsOfBigBatch} * kKeysPerJob,
      [](std::size_t i) { return stretch(labkit::random_bits(seed(), i), kRoundsOfBigBatch); });
}

TEST(batch, ordering) { expect_no_ordering_errors(); }

TEST(batch, speed) {
  illustrate(fmt::format("one stream {:.3f} ms, eight streams {:.3f} ms, yours {:.3f} ms\n",
                         median("one stream"), median("baseline"), median("learner")));
  expect_gain();
}

TEST(order, values) {
  expect_given_work("small_grid", 2, kSmallMs);
  expect_launched({"big_grid"});
  for (const Sample& sample : samples("learner")) {
    for (const overlap::Operation* grid : sample.kernels("_grid")) {
      const int threads = grid->launch.threads_per_block;
      if (threads >= kGridThreads) continue;
      fail(fmt::format("a grid has blocks of {} threads, and its work needs {}", threads,
                       kGridThreads));
    }
  }
  expect_values<std::uint32_t>("words", static_cast<std::size_t>(number("blocks")),
                               [](std::size_t i) { return expected_block_word(seed(), i); });
}

TEST(order, ordering) { expect_no_ordering_errors(); }
TEST(order, speed) { expect_gain(); }

TEST(accounts, values) {
  const std::vector<AccountPlan> plans = account_plans(seed());
  std::vector<std::uint32_t> keys = seeded_keys(kAccountKeys);
  for (int i = 0; i < kAccountKeys; ++i) keys[i] ^= account_at(plans, i).salt;
  expect_stretched(keys, kAccountRounds);
  expect_series_hashed(kOtherSizes, calls_of_other_sizes(seed()));
}

// The small calls are made on the virtual GPU alone, where this criterion is always judged.
TEST(accounts, ordering) {
  expect_no_ordering_errors();
  expect_allocating_ends();
  expect_ring_came_round();
  const int calls = static_cast<int>(std::clamp(number("small calls"), 1.0, 1.0 * kCallsInARow));
  expect_series_hashed(kSmallCalls, small_calls(seed(), calls));
}

// The baseline is hundreds of times the bound, so a share of the gain would pass nearly anything.
TEST(accounts, speed) {
  const double bound_ms = median("bound");
  const Operations launches = samples("learner").front().kernels();
  double longest_ms = 0;
  for (const overlap::Operation* launch : launches) {
    longest_ms = std::max(longest_ms, span_ms({launch}));
  }
  illustrate(
      fmt::format("yours {:.3f} ms, the bound {:.3f} ms\nlaunches: {}, the longest {:.3f} ms\n",
                  median("learner"), bound_ms, launches.size(), longest_ms));
  expect_share("of the speed of the bound, in which all the keys are in one account",
               [bound_ms](const Sample& sample) { return bound_ms / host_ms(sample); });
}
