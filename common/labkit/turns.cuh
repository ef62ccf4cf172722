/// @file
/// Trying the exercise with its threads out of step.
#pragma once

#include <cstddef>
#include <functional>

#include "labkit/extra_case.cuh"

/// Only the virtual GPU defines this.
extern "C" [[gnu::weak]] void overlap_take_turns(bool takes_turns);

namespace labkit {

/// How many blocks of a launch take turns: the first, each in a way of its own.
constexpr int kBlocksInTurns = 4;

/// An extra case, as in try_extra_case(), in which the warps or threads of some blocks take turns:
/// each runs until it must wait. Host threads do too: each lets the others go first at every lock
/// and atomic. And every kernel starts 20 ms late. CUDA and C++ allow all that, so right code still
/// gives right values. It does nothing on a real GPU, so judge its output under `ordering`.
template <typename T, typename Reference>
void try_in_turns(Harness& harness, const char* name, const std::function<void()>& run, T* result,
                  std::size_t size, Reference reference) {
  if (overlap_take_turns == nullptr) return;
  overlap_take_turns(true);
  try_extra_case(harness, name, run, result, size, reference);
  overlap_take_turns(false);
}

}  // namespace labkit
