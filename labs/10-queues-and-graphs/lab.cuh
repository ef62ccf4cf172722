// What the exercise is given, and what it must define.
#pragma once

#include <labkit/error.hpp>

#include "reference.hpp"

// Part 1. There are kChains = 32 of these. Each needs steps 0, 1 and 2, in that order.
struct Chain {
  unsigned* words;      // On the GPU: kThreads of them.
  cudaStream_t stream;  // The chain's own.
};

// Takes 1 ms. Launch it, and the next two kernels, as one block of kThreads threads.
__global__ void slow_step(unsigned* words, int step);

// Part 2. A frame of a simulation is `exchange`, and then kFrameSteps = 100 tiny steps on each
// half. It also adds one to the count of frames, which nothing else on the GPU reads.
struct Simulation {
  unsigned* left;  // On the GPU, as are the next two.
  unsigned* right;
  unsigned* frame_count;
  cudaStream_t main, side, stats;  // Three idle non-blocking streams.
  cudaEvent_t forked, joined;      // Two events for you to use.
};

__global__ void exchange(unsigned* left, unsigned* right);  // Reads and writes both halves.
__global__ void tiny_step(unsigned* half, int step);        // Takes under a microsecond.
__global__ void count_frame(unsigned* frame_count);         // Launch it as <<<1, 1>>>.

// You define these.
void run_chains(const Chain* chains);
void set_up(const Simulation& sim);
void run_frame(const Simulation& sim);
