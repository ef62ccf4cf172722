#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "analysis/locations.hpp"
#include "analysis/model/run.hpp"
#include "analysis/quantities.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"
#include "poster_reference.hpp"
#include "song.hpp"
#include "trace/host_waits.hpp"

using namespace overlap::judge;

namespace {

int steps() { return static_cast<int>(number("steps")); }

// Asking again and again whether work has ended is a wait too. Only the last query is recorded.
bool is_query(const overlap::Call* call) {
  return call->kind == overlap::CallKind::query_stream ||
         call->kind == overlap::CallKind::query_event;
}

bool is_between_launches(const Sample& sample, const overlap::Call* call) {
  const Operations kernels = sample.kernels();
  return !kernels.empty() && call >= &sample.trace->calls[kernels.front()->call] &&
         call <= &sample.trace->calls[kernels.back()->call];
}

// The calls that hold the host without being asked to: frees, and copies into pageable memory.
// Only those between launches count, since the others keep no kernel back.
std::vector<const overlap::Call*> hidden_waits_in(const Sample& sample) {
  const overlap::analysis::Run run(*sample.trace, overlap::Window::of(*sample.phase));
  std::vector<const overlap::Call*> waits;
  for (const overlap::analysis::Step& step : run.steps) {
    const overlap::Call* call = &sample.trace->calls[step.call];
    if (call->is_host_wait() || !is_between_launches(sample, call)) continue;
    const auto fills_pageable = [&](const overlap::Operation* operation) {
      return operation->call == step.call && !operation->in_graph &&
             operation->transfer.to == overlap::MemoryKind::pageable;
    };
    if (step.wait == overlap::analysis::WaitKind::free ||
        std::ranges::any_of(sample.operations, fills_pageable)) {
      waits.push_back(call);
    }
  }
  return waits;
}

// Names the first hidden wait, which is hard to find otherwise. Empty if there is none.
std::string hidden_wait_text() {
  for (const Sample& sample : samples("learner")) {
    const std::vector<const overlap::Call*> waits = hidden_waits_in(sample);
    if (waits.empty()) continue;
    const overlap::Call& call = *waits.front();
    const std::string place = overlap::place_text(overlap::location_of(*sample.trace, call), {});
    return fmt::format(". `{}` holds the host{}{}", sample.trace->names.at(call.name),
                       call.kind == overlap::CallKind::free ? "" : " as it fills pageable memory",
                       place.empty() ? "" : ": " + place);
  }
  return "";
}

int explicit_waits_in(const Sample& sample) {
  return sample.host_waits() + static_cast<int>(std::ranges::count_if(sample.calls, is_query));
}

int most_waits() {
  int most = 0;
  for (const Sample& sample : samples("learner")) {
    most = std::max(most,
                    explicit_waits_in(sample) + static_cast<int>(hidden_waits_in(sample).size()));
  }
  return most - 1;  // The harness ends each sample with a wait of its own.
}

bool waits_between_launches(const Sample& sample) {
  Sample between = sample;
  std::erase_if(between.calls,
                [&](const overlap::Call* call) { return !is_between_launches(sample, call); });
  return explicit_waits_in(between) > 0 || !hidden_waits_in(sample).empty();
}

double share_of_all_three(const Sample& sample) {
  const Operations head = sample.kernels("smooth_head");
  const Operations middle = sample.kernels("smooth_middle");
  const Operations tail = sample.kernels("smooth_tail");
  return std::min(
      {overlap_share(head, middle), overlap_share(middle, tail), overlap_share(head, tail)});
}

// Such as ". It waits in `cudaMemcpy` (mine.cu:12), `cudaStreamQuery` (mine.cu:20)".
std::string explicit_waits_text() {
  const Sample sample = std::ranges::max(samples("learner"), {}, explicit_waits_in);
  const overlap::HostWaits host_waits(*sample.trace);
  std::vector<const overlap::Call*> waits = sample.calls;
  std::erase_if(waits, [&](auto* call) { return !host_waits.include(*call) && !is_query(call); });
  if (!waits.empty()) waits.pop_back();  // The harness's own.
  std::vector<std::string> texts;
  for (const overlap::Call* call : waits) {
    const std::string text =
        fmt::format("`{}` ({})", sample.trace->names.at(call->name),
                    overlap::place_text(overlap::location_of(*sample.trace, *call), {}));
    if (std::ranges::count(texts, text) == 0) texts.push_back(text);
  }
  return texts.empty() ? "" : fmt::format(". It waits in {}", fmt::join(texts, ", "));
}

void expect_few_waits() {
  const int waits = most_waits();
  const bool are_few = waits <= threshold();
  expect(are_few, fmt::format("waits by the host: {} (at most {} allowed){}{}", waits, threshold(),
                              are_few ? "" : explicit_waits_text(), hidden_wait_text()));
}

// A wait after every launch is safe too, but it is what this lab removes.
void expect_safe_without_waits() {
  expect_no_ordering_errors();
  if (std::ranges::any_of(samples("learner"), waits_between_launches)) {
    fail("the host still waits between launches, and this counts only once it does not" +
         hidden_wait_text());
  }
  expect(true, "no forbidden access to managed memory");
}

// The length of the longest chain of tracks that the exercise made wait for each other.
int longest_chain_in(const Sample& sample, const Song& song) {
  std::vector<int> lengths;
  lengths.reserve(song.size());
  for (const TrackPlan& track : song) lengths.push_back(track.length);
  std::ranges::sort(lengths);
  const Operations launches = launches_of(sample, "render");
  if (launches.size() != lengths.size()) {
    fail(
        fmt::format("in a song of {} tracks, `render` ran {} times", song.size(), launches.size()));
  }
  // A trace does not say which track a launch had, but the longer track runs more instructions.
  Operations by_length = launches;
  std::ranges::sort(by_length, {}, [](const auto* launch) { return launch->launch.issue_demand; });

  const overlap::analysis::Run run(*sample.trace, overlap::Window::of(*sample.phase));
  std::vector<int> ends(run.nodes.size());
  for (overlap::Node node = 0; node < run.nodes.size(); ++node) {
    if (run.nodes[node].operation == overlap::kNone) continue;
    const auto place = std::ranges::find(by_length, &run.operation_of(node));
    if (place == by_length.end()) continue;
    for (overlap::Node earlier = 0; earlier < node; ++earlier) {
      if (run.ordering.happens_before(earlier, node))
        ends[node] = std::max(ends[node], ends[earlier]);
    }
    ends[node] += lengths[place - by_length.begin()];
  }
  return std::ranges::max(ends);
}

// Such as "0, 1, 2 (from 0 and 1)".
std::string song_text(const Song& song) {
  std::vector<std::string> tracks;
  tracks.reserve(song.size());
  for (const TrackPlan& track : song) {
    tracks.push_back(track.sources.empty() ? std::to_string(tracks.size())
                                           : fmt::format("{} (from {})", tracks.size(),
                                                         fmt::join(track.sources, " and ")));
  }
  return fmt::format("{}", fmt::join(tracks, ", "));
}

void expect_no_shape_held_up() {
  const std::vector<Song> songs = other_songs();
  const std::vector<Sample> runs = samples("another shape");
  for (std::size_t i = 0; i < songs.size(); ++i) {
    if (longest_chain_in(runs.at(i), songs[i]) <= longest_chain_of(songs[i])) continue;
    fail(fmt::format(
        "a song of another shape is held up by a track that waits for one that it does not need. "
        "Its tracks are {}",
        song_text(songs[i])));
  }
}

std::string story_text(const PageStory& story) {
  std::vector<std::string> touches;
  touches.reserve(story.touches.size());
  for (const PageTouch& touch : story.touches)
    touches.push_back(
        fmt::format("{} {}", touch.by_gpu ? "GPU" : "host", touch.writes ? "w" : "r"));
  return fmt::format("{}", fmt::join(touches, ", "));
}

void expect_turns_taken() {
  const int adjustments = output<int>("adjustments").at(0);
  if (adjustments < 0) fail("`print_poster` was not called");
  if (adjustments != kPosterRounds) {
    fail(fmt::format("`adjust_palette` was called {} times before `print_poster`, not {}",
                     adjustments, kPosterRounds));
  }
  if (output<int>("out_of_turn").at(0) != 0) {
    fail(
        "the GPU and the host did not take turns: each `adjust_palette` must follow exactly one "
        "finished `paint_poster`, and `print_poster` must follow the last `adjust_palette`");
  }
}

void expect_right_poster() {
  const PrintedPoster expected = expected_poster(seed());
  expect_given_work("paint_poster", kPosterRounds, 0);
  expect_memory_released("learner");
  expect_turns_taken();
  expect_values<int>("palette", kPosterShades,
                     [&](std::size_t i) { return expected.palette.brightness[i]; });
  expect_values<unsigned char>("shades", kPosterPixels,
                               [&](std::size_t i) { return expected.shades[i]; });
}

const char* allocation_of(const overlap::PageFault& fault) {
  switch (fault.buffer.bytes) {
    case kPosterPhotoBytes: return "the photo";
    case kPosterShadeBytes: return "the shades";
    case sizeof(PosterPalette): return "the palette";
    default: return "other managed memory";
  }
}

// By prefetches, copies and faults. What a kernel reads over the link does not move.
std::uint64_t bytes_moved(const Sample& sample) {
  std::uint64_t bytes = 0;
  for (const overlap::Operation* operation : sample.operations) {
    if (operation->kind == overlap::OperationKind::copy) bytes += operation->transfer.bytes;
  }
  for (const overlap::PageFault* fault : sample.page_faults()) bytes += fault->bytes;
  return bytes;
}

// Whether the pages had been asked for, and were touched before they had all arrived.
bool outran_prefetch(const Sample& sample, const overlap::PageFault& fault) {
  const bool of_host = fault.operation == overlap::kNone;
  const Operations copies = of_host ? sample.downloads() : sample.uploads();
  return std::ranges::any_of(copies, [&](const overlap::Operation* copy) {
    return copy->transfer.is_prefetch && !copy->ranges.empty() &&
           copy->ranges.front().address - fault.buffer.address < fault.buffer.bytes &&
           sample.trace->calls[copy->call].start < fault.start && fault.start < copy->end;
  });
}

void expect_no_faults(bool of_host) {
  const Sample sample = samples("learner").front();
  std::map<std::string, int> counts;
  std::string reason;
  for (const overlap::PageFault* fault : sample.page_faults()) {
    if ((fault->operation == overlap::kNone) != of_host) continue;
    ++counts[allocation_of(*fault)];
    if (outran_prefetch(sample, *fault))
      reason = fmt::format(". Your prefetch of {} had not finished", allocation_of(*fault));
  }
  const char* who = of_host ? "the host" : "the kernels";
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [allocation, count] : counts)
    parts.push_back(fmt::format("{} on {}", count, allocation));
  expect(counts.empty(), counts.empty() ? fmt::format("{} took no page fault", who)
                                        : fmt::format("{} took page faults: {}{}", who,
                                                      fmt::join(parts, ", "), reason));
}

}  // namespace

TEST(waits, values) {
  const int total = expected_sum(seed(), steps(), 0, kSamples);
  expect_values<int>("total", 1, [=](std::size_t) { return total; });
  expect_values<int>("output", kSamples,
                     [=](int i) { return expected_smooth(seed(), steps(), total, i); });
  expect_launched({"sum_blocks", "sum_partials", "smooth_head", "smooth_middle", "smooth_tail"});
}

TEST(waits, ordering) { expect_no_ordering_errors(); }
TEST(waits, overlap) { expect_share("of head, middle and tail ran together", share_of_all_three); }
TEST(waits, speed) { expect_gain(); }

TEST(waits, one_wait) { expect_few_waits(); }
TEST(waits, host_access) { expect_safe_without_waits(); }

TEST(attach, values) {
  expect_values<int>("sums", kSamples / kThreads, [](int block) {
    return expected_sum(seed(), steps(), block * kThreads, kThreads);
  });
  expect_values<int>("next", kSamples, [](int i) { return next_sample(seed(), i); });
  expect_launched({"sum_blocks"});
}

TEST(attach, ordering) { expect_no_ordering_errors(); }
TEST(attach, speed) { expect_gain(); }

TEST(song, values) {
  const std::vector<int> expected = expected_song(timed_song(), seed(), steps());
  expect_given_work("render", timed_song().size(), 0);
  expect_all_released("learner");
  expect_values<int>("samples", expected.size(), [&](std::size_t i) { return expected[i]; });
  if (HasFailure()) return;
  const std::vector<int> others = expected_other_songs(seed());
  expect_values<int>("songs_of_other_shapes", others.size(),
                     [&](std::size_t i) { return others[i]; });
}

TEST(song, ordering) { expect_no_ordering_errors(); }
TEST(song, speed) { expect_gain(); }

TEST(song, any_order) {
  const int needed = longest_chain_of(timed_song());
  const std::vector<Sample> orders = samples("another order");
  const auto is_slow = [&](const Sample& order) {
    return longest_chain_in(order, timed_song()) > needed;
  };
  if (const auto first = std::ranges::find_if(orders, is_slow); first != orders.end()) {
    fail(fmt::format(
        "in {} of the {} orders of the tracks, the song is held up by a track that waits for one "
        "that it does not need. One such order is {}",
        std::count_if(first, orders.end(), is_slow), orders.size(),
        song_text(song_in_every_order().at(first - orders.begin()))));
  }
  expect_no_shape_held_up();
  expect(true, fmt::format("no needless wait holds the song up, in any of the {} orders of its "
                           "tracks, nor any of {} other songs",
                           orders.size(), other_songs().size()));
}

TEST(song, one_wait) { expect_few_waits(); }
TEST(song, host_access) { expect_safe_without_waits(); }

TEST(predict, prediction) {
  const auto answers = output<int>("faults");
  const std::vector<PageStory> stories = page_stories(seed());
  const std::vector<Sample> runs = samples("story");
  std::string table = fmt::format("Examples, which are not scored (r reads, w writes):\n{:<32}{}\n",
                                  "touches", "read-mostly  you said  faults");
  int wrong_without_advice = 0;
  int wrong_with_advice = 0;
  for (std::size_t i = 0; i < stories.size(); ++i) {
    const auto faults = static_cast<int>(runs.at(i).page_faults().size());
    if (i < kExampleStories) {
      table += fmt::format("{:<32}{:<11}{:>10}{:>8}\n", story_text(stories[i]),
                           stories[i].read_mostly ? "yes" : "no", answers.at(i), faults);
    } else if (answers.at(i) != faults) {
      ++(stories[i].read_mostly ? wrong_with_advice : wrong_without_advice);
    }
  }
  illustrate(table);
  const int wrong = wrong_without_advice + wrong_with_advice;
  std::string detail =
      fmt::format("{} of {} hidden cases right", kScoredStories - wrong, kScoredStories);
  if (wrong_without_advice > 0)
    detail += fmt::format("; {} wrong without advice", wrong_without_advice);
  if (wrong_with_advice > 0)
    detail += fmt::format("; {} wrong on a read-mostly page", wrong_with_advice);
  expect(wrong == 0, detail);
}

TEST(poster, values) { expect_right_poster(); }
TEST(poster, ordering) { expect_no_ordering_errors(); }
TEST(poster, kernel_faults) { expect_no_faults(false); }
TEST(poster, host_faults) { expect_no_faults(true); }

TEST(poster, speed) {
  if (bytes_moved(samples("learner").front()) < kPosterPhotoBytes)
    fail("the photo stays with the host, so the kernel reads it over the link in every round");
  const auto text_of = [](const char* phase) {
    return overlap::duration_text(median(phase) * 1e6);
  };
  const double share = median("bound") / median("learner");
  std::string detail = fmt::format(
      "{}, which is {}% of the speed of explicit copies ({:.0f}% needed). They take {}, and moving "
      "on demand takes {}. Faults are timed from published figures",
      text_of("learner"), static_cast<int>(100 * share), 100 * threshold(), text_of("bound"),
      text_of("baseline"));
  if (share < threshold() && samples("learner").front().page_faults().empty()) {
    detail +=
        ". With no fault left, look for data that crosses the link in every round, and for "
        "needless waits";
  }
  expect(share >= threshold(), detail);
}

TEST(poster, portable) {
  expect_right_poster();
  expect_no_ordering_errors();
}
