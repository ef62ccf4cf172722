// What the exercise is given, and what it must define.
#pragma once

#include <labkit/error.hpp>

#include "reference.hpp"

// Walkers follow links through a table that is far too big for the cache.
struct Walk {
  int walkers;  // In parts 2 and 3, one warp for each SM.
  int steps;
  unsigned last_index;
  const unsigned* next;  // The table.
  const unsigned* starts;
  unsigned* ends;
};

// Each load needs the result of the one before it.
__device__ inline void walk_one(const Walk& work, int walker) {
  unsigned place = work.starts[walker] & work.last_index;
  for (int step = 0; step < work.steps; ++step) place = work.next[place];
  work.ends[walker] = place;
}

// Random number generators to advance: all arithmetic, and next to no memory.
struct Crunch {
  int items;   // One for each thread that the GPU can hold.
  int rounds;  // Set so that all the crunching takes as long as all the walking.
  unsigned multiplier, increment;
  const uint4* in;
  uint4* out;
};

// Does the share of thread number `thread`, out of `threads` that share the items.
__device__ inline void crunch_share(const Crunch& work, int thread, int threads) {
  for (int i = thread; i < work.items; i += threads) {
    uint4 x = work.in[i];
    const unsigned a = work.multiplier, c = work.increment;
#pragma unroll 16
    for (int round = 0; round < work.rounds; ++round) {
      x = {x.x * a + c, x.y * a + c, x.z * a + c, x.w * a + c};
    }
    work.out[i] = x;
  }
}

__global__ void walk(Walk work);      // Needs a thread for each walker.
__global__ void crunch(Crunch work);  // Any grid will do: its threads share the items.

struct Job {
  Walk walk;
  Crunch crunch;
  int sms;
  cudaStream_t first_stream, second_stream;
};

// You define these.
double predict_step_ns(int walkers, double latency_ns, double most_loads_per_ns);
void run_two_kernels(const Job& job);
void run_one_kernel(const Job& job);
