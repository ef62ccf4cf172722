// What the exercise is given, and what it must define.
#pragma once

#include <labkit/error.hpp>
#include <labkit/optional.hpp>

constexpr int kWarp = 32;

// A number for the calling warp that no other warp of the grid has. In part 3, walk_one and
// crunch_share note it, so that the check can see which warp did what.
__device__ inline int warp_number() {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  return block * 32 + thread / kWarp;  // A block has at most 32 warps.
}

// Walkers follow links through a table that is far too big for the cache.
struct Walk {
  int walkers;  // In parts 2 and 3, one warp for each SM.
  int steps;
  unsigned last_index;
  const unsigned* next;  // The table.
  const unsigned* starts;
  unsigned* ends;
  int* done_by;  // For the check.
};

// Each load needs the result of the one before it.
__device__ inline void walk_one(const Walk& work, int walker) {
  unsigned place = work.starts[walker] & work.last_index;
  for (int step = 0; step < work.steps; ++step) place = work.next[place];
  work.ends[walker] = place;
  if (work.done_by) work.done_by[walker] = warp_number();
}

// Random number generators to advance: all arithmetic, and next to no memory.
struct Crunch {
  int items;   // One for each thread that the GPU can hold.
  int rounds;  // Set so that all the crunching takes 60% as long as the walking.
  unsigned multiplier, increment;
  const uint4* in;
  uint4* out;
  int* done_by;  // For the check.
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
    if (work.done_by) work.done_by[i] = warp_number();
  }
}

__global__ void walk(Walk work);      // Needs a thread for each walker. Spare ones return.
__global__ void crunch(Crunch work);  // Any grid will do: its threads share the items.

struct Job {
  Walk walk;
  Crunch crunch;
  int sms;
  cudaStream_t first_stream, second_stream;
};

// Part 4. List i begins at the place starts[i] & last_index. A step goes from a place to
// next[place]. For each list, take `steps` steps and add up the places that they arrive at.
constexpr int kListsPerThread = 16;

struct Lists {
  int count;  // Exactly kListsPerThread for each thread that you may launch.
  int steps;
  unsigned last_index;
  const unsigned* next;
  const unsigned* starts;
  unsigned* sums;  // One for each list.
};

// You define these.
double predict_step_ns(int walkers, double latency_ns, double most_loads_per_ns);
void run_two_kernels(const Job& job);
void run_one_kernel(const Job& job);
// One launch, of at most sms * kWarp threads in all.
LABKIT_OPTIONAL void sum_lists(const Lists& lists, int sms, cudaStream_t stream);
