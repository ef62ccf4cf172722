// What the exercise is given, and what it must define.
#pragma once

#include <cstdlib>
#include <labkit/error.hpp>

#include "reference.hpp"

// 256 KiB of data. No frame depends on another.
struct Frame {
  unsigned words[kFrameWords];
};

struct Job {
  const Frame* input;  // On the host, from your allocate_frames.
  Frame* device;       // On the GPU, with room for every frame.
  Frame* output;       // On the host, from your allocate_frames.
  int frames;          // How many. Do not count on a round number.
};

// Works on frames in place, one block for each: process<<<count, kThreads, 0, stream>>>(first).
// Its time is in proportion to the count. All the frames take as long as their upload does.
__global__ void process(Frame* frames);
constexpr int kThreads = kHeaderWords;

// You define these.
double predict_ms(double kernel_ms, double copy_ms, int streams);
Frame* allocate_frames(int count);
void set_up();
void run(const Job& job);
