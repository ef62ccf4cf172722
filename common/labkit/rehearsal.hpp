/// @file
/// Seeing what the exercise would launch, for more inputs than there is time to run.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "labkit/rehearsed_step.hpp"

/// Only the virtual GPU defines this.
extern "C" [[gnu::weak]] void overlap_begin_rehearsal(const void* kernel);
/// And this, which returns the list and gives its length.
extern "C" [[gnu::weak]] const labkit::RehearsedStep* overlap_end_rehearsal(std::size_t* steps);

namespace labkit {

/// Calls `issue`, while the virtual GPU skips every launch of `kernel` or of a graph. Returns the
/// runs of `kernel` and the copies that were asked for, in the order of their issue. On a real GPU
/// it calls nothing, and the list is empty.
///
/// The list lacks what other kernels and conditional nodes would do. So use it to choose the inputs
/// that are worth running, and judge those runs alone.
template <typename T>
std::vector<RehearsedStep> rehearse(void (*kernel)(const T* from, T* to),
                                    const std::function<void()>& issue) {
  if (overlap_begin_rehearsal == nullptr) return {};
  overlap_begin_rehearsal(reinterpret_cast<const void*>(kernel));
  issue();
  std::size_t count = 0;
  const RehearsedStep* steps = overlap_end_rehearsal(&count);
  return {steps, steps + count};
}

}  // namespace labkit
