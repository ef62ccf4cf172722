/// @file
/// Trying the exercise on an input that the timed samples do not have.
#pragma once

#include <cstddef>
#include <functional>

#include "labkit/harness.cuh"

namespace labkit {

/// Runs the exercise once more, untimed, in an NVTX range called `name`. The array at `result`, in
/// any kind of memory, is poisoned before. Afterwards it goes to the checker under the same name,
/// or is compared with `reference(i)`. Call it after Harness::measure(), unless it is the
/// exercise's first call that is to be tried.
template <typename T, typename Reference>
void try_extra_case(Harness& harness, const char* name, const std::function<void()>& run, T* result,
                    std::size_t size, Reference reference) {
  Output output(result, size * sizeof(T));
  output.poison();
  wait_for_device();
  nvtxRangePushA(name);
  run();
  wait_for_device();
  nvtxRangePop();
  output.collect();
  const auto* values = reinterpret_cast<const T*>(output.agreed().data());
  harness.write(name, values, size);
  if (!harness.standalone()) return;
  const Comparison comparison = compare(values, size, reference);
  harness.verdict(name, comparison.ok(), comparison.describe());
}

}  // namespace labkit
