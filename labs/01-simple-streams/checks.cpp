#include <fmt/format.h>

#include <algorithm>
#include <labkit/statistics.hpp>
#include <string>

#include "films.hpp"
#include "judge/judge.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"
#include "reference.hpp"

using namespace overlap::judge;

namespace {

constexpr std::uint64_t kFrameBytes = kFrameWords * sizeof(std::uint32_t);

void expect_processed_frames() {
  const auto frames = static_cast<std::uint64_t>(number("count"));
  for (const Sample& sample : samples("learner")) {
    std::uint64_t processed = 0;
    for (const auto* launch : launches_of(sample, "process")) processed += launch->launch.blocks;
    if (processed < frames) fail(fmt::format("`process` got {} of {} frames", processed, frames));
  }
  expect_round_trip(frames * kFrameBytes);
  expect_values<std::uint32_t>("frames", frames * kFrameWords, ExpectedWords(seed()));
}

/// For the parts with no criterion of their own for overlap.
void expect_gain_from_overlap() {
  expect_beside_copies("process");
  expect_gain();
}

std::string damage_text(int first_wrong_frame, int frames) {
  return first_wrong_frame == frames
             ? "the frame behind its last one was overwritten"
             : fmt::format("first in frame {}, counted from 0", first_wrong_frame);
}

void expect_jobs_done() {
  expect_processed_frames();
  for (const int frames : kOtherJobs) {
    if (testing::Test::HasFailure() || frames >= number("count")) continue;
    const auto words = output<std::uint32_t>(job_name(frames));
    const labkit::Comparison comparison =
        labkit::compare(words.data(), words.size(), ExpectedFilms(seed(), {frames}));
    if (comparison.ok()) continue;
    const auto frame = static_cast<int>(comparison.first_wrong / kFrameWords);
    fail(fmt::format("a job of {} frames came back wrong: {}", frames, damage_text(frame, frames)));
  }
}

void expect_films_right(const Showing& showing) {
  const auto words = output<std::uint32_t>(showing.name());
  const labkit::Comparison comparison =
      labkit::compare(words.data(), words.size(), ExpectedFilms(seed(), showing.films));
  if (comparison.ok()) return;
  auto frame = static_cast<int>(comparison.first_wrong / kFrameWords);
  auto film = showing.films.begin();
  for (; frame > *film; ++film) frame -= *film + 1;
  fail(fmt::format("with room for {} frames, a film of {} came back wrong: {}", showing.room, *film,
                   damage_text(frame, *film)));
}

void expect_room_kept() {
  expect_device_memory_within("learner", static_cast<std::uint64_t>(number("room")), kFrameBytes);
  for (const Showing& showing : showings())
    expect_device_memory_within(showing.film_name(), showing.room, kFrameBytes);
  if (!device().is_modelled) cannot_show("all was right, but allocations' sizes are not recorded");
  for (const Showing& showing : showings()) {
    const double allocated = number("allocated in a " + showing.name());
    if (allocated <= showing.room) continue;
    fail(fmt::format("given room for only {} frames, it allocated GPU memory for {}", showing.room,
                     allocated));
  }
}

double accuracy_of(const Trial& trial) {
  return labkit::accuracy(trial.predicted_ms, trial.measured_ms);
}

}  // namespace

TEST(predict, prediction) {
  const std::vector<Trial> trials = output<Trial>("trials");
  if (trials.empty()) fail("no trial was run");
  const Trial& shown = trials.front();
  illustrate(fmt::format("kernel    copy  streams  predicted    took  (ms, {})\n",
                         device().is_modelled ? "modelled" : "measured"));
  illustrate(fmt::format("{:6.2f}  {:6.2f}  {:7.0f}  {:9.2f}  {:6.2f}\n", shown.kernel_ms,
                         shown.copy_ms, shown.streams, shown.predicted_ms, shown.measured_ms));
  illustrate(fmt::format("and {} trials that are not shown\n", trials.size() - 1));

  const Trial worst = std::ranges::min(trials, {}, accuracy_of);
  const bool is_close = reaches({accuracy_of(worst)}, threshold());
  std::string detail = fmt::format("the worst prediction is {:.0f}% off (at most {:.0f}% allowed)",
                                   100 * (1 - accuracy_of(worst)), 100 * (1 - threshold()));
  if (!is_close) {
    detail += fmt::format(": too {}, in a trial whose {} is the longer step",
                          worst.predicted_ms < worst.measured_ms ? "low" : "high",
                          worst.kernel_ms > worst.copy_ms ? "kernel" : "copy");
  }
  expect(is_close, detail);
}

TEST(pipeline, values) { expect_jobs_done(); }
TEST(pipeline, ordering) { expect_no_ordering_errors(); }
TEST(pipeline, overlap) { expect_beside_copies("process"); }
TEST(pipeline, speed) { expect_gain(); }

TEST(one_engine, values) { expect_jobs_done(); }
TEST(one_engine, ordering) { expect_no_ordering_errors(); }
TEST(one_engine, speed) { expect_gain_from_overlap(); }

TEST(ring, values) {
  expect_all_released("open to close");
  expect_processed_frames();
  expect_values<std::uint32_t>("film_of_one_frame", kFrameWords, ExpectedWords(seed()));
  for (const Showing& showing : showings()) {
    expect_all_released(showing.name());
    expect_films_right(showing);
  }
  expect_room_kept();
}
TEST(ring, ordering) { expect_no_ordering_errors(); }
TEST(ring, speed) { expect_gain_from_overlap(); }
