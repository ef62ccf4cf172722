#pragma once

/// @file
/// Verdicts on what the exercise makes and never gives back.

#include <string>
#include <string_view>

#include "judge/sample.hpp"

namespace overlap::judge {

/// Whether the call made one of these (1), destroyed one (-1) or did neither. `what` is as CUDA's
/// functions spell it, such as "Stream".
int made_by(const Call& call, const Trace& trace, const std::string& what);

/// Whether the call gave the program memory (1), took some back (-1) or did neither, as when it
/// fails or frees a null pointer.
int allocations_by(const Call& call, const Trace& trace);

/// How many more allocations the sample made than it freed.
int allocations_kept(const Sample& sample);

/// Whether it made more than it gave back of anything that expect_all_released() counts.
bool keeps_anything(const Sample& sample);

/// Within each NVTX range of that name, all the memory that was allocated was freed. Memory that
/// `learner` samples keep for reuse was allocated in the warm-up, and so does not count.
void expect_memory_released(std::string_view range_name);

/// The same for pools, streams, events, green contexts and graphs too.
void expect_all_released(std::string_view range_name);

}  // namespace overlap::judge
