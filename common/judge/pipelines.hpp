#pragma once

/// @file
/// Verdicts on a pipeline that takes data through the GPU: up, through kernels, and down.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "judge/jobs.hpp"
#include "judge/judge.hpp"

namespace overlap::judge {

/// The launches of the kernel of exactly that name, and not of a look-alike.
inline Operations launches_of(const Sample& sample, std::string_view kernel) {
  Operations launches = sample.kernels(kernel);
  std::erase_if(launches, [&](const Operation* launch) {
    return sample.trace->kernels[launch->launch.kernel].name != kernel;
  });
  return launches;
}

inline Operations copies_both_ways(const Sample& sample) {
  Operations copies = sample.uploads();
  for (const Operation* download : sample.downloads()) copies.push_back(download);
  return copies;
}

/// Each `learner` sample uploaded at least `bytes`, and downloaded as many.
inline void expect_round_trip(std::uint64_t bytes) {
  const auto expect_moved = [&](const char* verb, const Operations& copies) {
    std::uint64_t moved = 0;
    for (const Operation* copy : copies) moved += copy->transfer.bytes;
    if (moved >= bytes) return;
    fail(fmt::format("only {} of the {} bytes were {}: all must go to the GPU and back", moved,
                     bytes, verb));
  };
  for (const Sample& sample : samples("learner")) {
    expect_moved("uploaded", sample.uploads());
    expect_moved("downloaded", sample.downloads());
  }
}

/// Fails if all of a `learner` sample's work is in the default stream, where none can overlap.
inline void expect_not_all_in_default_stream() {
  for (const Sample& sample : samples("learner")) {
    const auto is_in_default = [&](const Operation* operation) {
      return !operation->in_graph &&
             sample.trace->streams.at(operation->stream).kind == StreamKind::legacy;
    };
    if (sample.operations.empty() || !std::ranges::all_of(sample.operations, is_in_default)) return;
  }
  fail(
      "nothing overlapped: every stream handle that the copies and kernels got is the default "
      "stream, which is what a missing or null handle means");
}

/// For the threshold's share of the kernel's time, an upload or a download ran beside it.
inline void expect_beside_copies(std::string_view kernel) {
  expect_not_all_in_default_stream();
  expect_share(fmt::format("of `{}` ran beside a copy", kernel), [kernel](const Sample& sample) {
    return overlap_share(launches_of(sample, kernel), copies_both_ways(sample));
  });
}

/// No sample of the phase had more than `frames` frames' worth of device memory in use at one time.
/// It counts what copies touched, and a frame for each pointer that one of `kernels` was given.
/// Memory that a stream frees is out of use only for work that is sure to come after the free.
void expect_device_memory_within(std::string_view phase, std::uint64_t frames,
                                 std::uint64_t frame_bytes,
                                 std::initializer_list<std::string_view> kernels = {});

}  // namespace overlap::judge
