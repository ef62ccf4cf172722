// What the exercise is given, and what it must define.
#pragma once

#include <labkit/error.hpp>

#include "reference.hpp"

// One recording from a camera: kFrames = 24 frames, each kWidth pixels wide.
struct Recording {
  const unsigned* offsets;  // Pinned: what the sensor adds to each column. New for each recording.
  const unsigned* raw;      // Pinned: the frames, one after another.
  unsigned* clean;          // Pinned: the same size, for you to fill.
  unsigned* bright_counts;  // Ordinary host memory: one for each frame, for you to fill.
};

constexpr int kThreads = 256;

// The costly step, which you cannot change. Call it once for each frame, with blocks of kThreads
// threads. It takes three quarters as long as the frame's upload. `in` and `out` must not overlap.
__global__ void denoise(const unsigned* in, unsigned* out, int pixels);

// You define these. Only `process` is timed, and it may be called many times.
void open_pipeline(int pixels_per_frame);
void process(const Recording& recording);  // All the results must be there when it returns.
void close_pipeline();
