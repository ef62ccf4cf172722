#include "judge/jobs.hpp"
#include "reference.hpp"
#include "trace/occupancy.hpp"

using namespace overlap::judge;

namespace {

// Whether there is too little of this resource for one block more than the SM holds.
bool runs_out(Limit limit, const overlap::Occupancy& occupancy) {
  const int blocks = occupancy.blocks_per_sm + 1;
  switch (limit) {
    case Limit::threads: return blocks * occupancy.use.threads > device().threads_per_sm;
    case Limit::registers: return blocks * occupancy.use.registers > device().registers_per_sm;
    case Limit::shared_memory:
      return blocks * occupancy.use.shared_bytes > device().shared_bytes_per_sm;
    case Limit::block_slots: return blocks > device().blocks_per_sm;
  }
  return false;
}

std::string describe(const Fit& fit) {
  const auto limit = static_cast<std::size_t>(fit.limit);
  return fmt::format("{}, {}", fit.blocks,
                     limit < std::size(kLimitNames) ? kLimitNames[limit] : "?");
}

}  // namespace

TEST(occupancy, prediction) {
  const auto answers = output<Fit>("fits");
  std::string table = "threads  registers  shared KiB  you said           CUDA says\n";
  int right = 0;
  for (int i = 0; i < kShapeCount; ++i) {
    const Block& block = kShapes[i];
    const Fit& answer = answers.at(i);
    const overlap::Occupancy truth = overlap::occupancy_of(
        device(), {block.threads, block.registers_per_thread, block.shared_bytes});
    const bool agrees = answer.blocks == truth.blocks_per_sm && runs_out(answer.limit, truth);
    right += agrees ? 1 : 0;
    table += fmt::format(
        "{:>7}{:>11}{:>12}  {:<19}{}\n", block.threads, block.registers_per_thread,
        block.shared_bytes / 1024, describe(answer),
        agrees ? "the same" : fmt::format("{}, {}", truth.blocks_per_sm, name_of(truth.limit)));
  }
  illustrate(table);
  expect(right == kShapeCount, fmt::format("{} of {} block shapes right", right, kShapeCount));
}

TEST(predict, prediction) {
  const auto predictions = output<double>("predictions");
  std::string table = "jobs  blocks each  at once  predicted      ran\n";
  std::size_t right = 0;
  for (int i = 0; i < kWorkloadCount; ++i) {
    const std::string phase = fmt::format("streams {}", i + 1);
    const double serial_ms = median(fmt::format("serial {}", i + 1), device_ms);
    const Measure speedup = [&](const Sample& sample) { return serial_ms / device_ms(sample); };
    right += predicts(predictions.at(i), phase, speedup) ? 1 : 0;
    const Sample first = samples(phase).front();
    const overlap::Launch& launch = first.kernels().at(0)->launch;
    const overlap::BlockShape shape = block_shape(first.trace->kernels.at(launch.kernel), launch);
    const int at_once = device().sm_count * occupancy_of(device(), shape).blocks_per_sm;
    table += fmt::format("{:>4}{:>13}{:>9}{:>10.2f}x{:>8.2f}x\n", kWorkloads[i].jobs, launch.blocks,
                         at_once, predictions.at(i), median(phase, speedup));
  }
  illustrate(table);
  expect_all_predicted(right, kWorkloadCount);
}

TEST(batch, values) {
  const int rounds = std::max(1, static_cast<int>(kRounds * scale()));
  // A round at a time over all the keys, which the compiler can vectorise.
  std::vector<std::uint32_t> hashes(static_cast<std::size_t>(device().sm_count) * kKeysPerJob);
  labkit::fill_random(hashes.data(), hashes.size(), seed());
  for (int round = 0; round < rounds; ++round) {
    for (std::uint32_t& hash : hashes) hash = stretch(hash, 1);
  }
  expect_values<std::uint32_t>("hashes", hashes.size(), [&](std::size_t i) { return hashes[i]; });
  for (const Sample& sample : samples("learner")) {
    if (sample.kernels().empty()) fail("no kernel was launched: the GPU must do the hashing");
  }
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
