#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "expected.hpp"
#include "judge/jobs.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"

using namespace overlap::judge;

namespace {

int pixels_per_frame() { return std::max(1, static_cast<int>(kRows * scale())) * kWidth; }
int rounds() { return static_cast<int>(std::clamp(number("rounds"), 1.0, 256.0)); }

void expect_once_a_frame(std::string_view kernel) {
  for (const Sample& sample : samples("learner")) {
    const std::size_t launches = launches_of(sample, kernel).size();
    if (launches == kFrames) continue;
    fail(fmt::format("`{}` ran {} times, for {} frames", kernel, launches, kFrames));
  }
}

void expect_frames(const std::string& name, const Pixels& expected) {
  const std::size_t pixels = pixels_per_frame();
  expect_round_trip(expected.size() * sizeof(std::uint32_t));
  expect_values<std::uint32_t>(name, expected.size(), [&](std::size_t i) { return expected[i]; });
  expect_values<std::uint32_t>("ready_on_return", kFrames, [&](std::size_t frame) {
    return expected[(frame + 1) * pixels - 1];
  });
}

void expect_within_room(std::string_view phase, int pixels) {
  expect_device_memory_within(phase, kRoomFrames, pixels * sizeof(std::uint32_t),
                              {"denoise", "find_motion"});
}

void expect_few_streams_and_events(std::string_view range_name) {
  const Sample range = samples(range_name).front();
  int held = 0;
  int most = 0;
  for (const overlap::Call* call : range.calls) {
    held += made_by(*call, *range.trace, "Stream") + made_by(*call, *range.trace, "Event");
    most = std::max(most, held);
  }
  if (most <= kMostStreamsAndEvents) return;
  fail(fmt::format(
      "it had {} streams and events at one time, and {} are allowed. A clip may have any length, "
      "so keep them for each slot, and not for each frame",
      most, kMostStreamsAndEvents));
}

bool waits_or_polls(const overlap::Call& call) {
  using enum overlap::CallKind;
  return call.is_host_wait() || call.kind == query_stream || call.kind == query_event;
}

// How often the host waited, between two frames, until the GPU had nothing left to do.
std::size_t drains_in(const Sample& sample) {
  const auto issued_before = [&](const Operations& operations, const overlap::Call* call) {
    Operations earlier = operations;
    std::erase_if(earlier, [&](auto* one) { return &sample.trace->calls[one->call] > call; });
    return earlier;
  };
  const Operations frames = launches_of(sample, "find_motion");
  std::set<std::size_t> drained_after;
  for (const overlap::Call* call : sample.calls) {
    if (!waits_or_polls(*call)) continue;
    const std::size_t begun = issued_before(frames, call).size();
    if (begun == 0 || begun == frames.size()) continue;
    // On a real GPU the host's clock and the device's differ a little, so go by the kind if it
    // tells.
    if (call->kind == overlap::CallKind::sync_device ||
        std::ranges::all_of(issued_before(sample.operations, call),
                            [&](auto* operation) { return operation->end <= call->end; })) {
      drained_after.insert(begun);
    }
  }
  return drained_after.size();
}

// A host that is held up can find the GPU empty by chance, so the best sample counts.
void expect_kept_full() {
  std::size_t fewest = kFrames;
  for (const Sample& sample : samples("learner")) fewest = std::min(fewest, drains_in(sample));
  if (fewest <= 1) return;
  fail(fmt::format(
      "the host waited until the GPU was empty {} times in mid-clip, and once is allowed. Each "
      "time the pipeline has to fill again: wait only for the buffer that the next frame needs",
      fewest));
}

}  // namespace

TEST(pipeline, values) {
  expect_once_a_frame("denoise");
  expect_not_in_place("denoise");
  expect_memory_released("learner");
  expect_memory_released("open to close");
  const int pixels = pixels_per_frame();
  const Pixels clean = expected_clean(seed(), pixels, rounds());
  expect_frames("clean", clean);
  expect_values<std::uint32_t>(
      "counts", kFrames, [&](std::size_t frame) { return bright_count(clean, frame, pixels); });
}
TEST(pipeline, ordering) { expect_no_ordering_errors(); }
TEST(pipeline, overlap) { expect_beside_copies("denoise"); }
TEST(pipeline, speed) { expect_gain(); }

TEST(motion, values) {
  expect_once_a_frame("denoise");
  expect_once_a_frame("find_motion");
  expect_not_in_place("denoise");
  expect_within_room("learner", pixels_per_frame());
  expect_all_released("open to close");
  const Pixels motion = expected_motion(seed(), kFrames, pixels_per_frame(), rounds());
  expect_frames("motion", motion);
  expect_values<std::uint32_t>("clip_of_one_frame", pixels_per_frame(),
                               [&](std::size_t i) { return motion[i]; });
}
// The long clip runs on the virtual GPU alone, where this criterion is always judged.
TEST(motion, ordering) {
  constexpr const char* kLongClip = "long_clip";
  expect_no_ordering_errors();
  expect_within_room(kLongClip, kLongClipPixels);
  expect_few_streams_and_events(kLongClip);
  expect_all_released(kLongClip);
  const Pixels motion = expected_long_clip(seed());
  expect_values<std::uint32_t>(kLongClip, motion.size(), [&](std::size_t i) { return motion[i]; });
}
TEST(motion, speed) {
  expect_not_all_in_default_stream();
  expect_kept_full();
  expect_gain();
}
