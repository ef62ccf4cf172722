// fails only: graph.values
// Does a whole frame in a kernel of its own, and so has nothing to capture.
#include "lab.cuh"

void run_chains(const Chain* chains) {
  for (int step = 0; step < kChainSteps; ++step) {
    for (int i = 0; i < kChains; ++i) {
      slow_step<<<1, kThreads, 0, chains[i].stream>>>(chains[i].words, step);
    }
  }
}

__global__ void whole_frame(Simulation sim) {
  unsigned right = sim.right[threadIdx.x] + sim.left[threadIdx.x];
  unsigned left = sim.left[threadIdx.x] ^ (right >> 1);
  for (int step = 0; step < kFrameSteps; ++step) {
    left = stepped(left, step);
    right = stepped(right, step);
  }
  sim.left[threadIdx.x] = left;
  sim.right[threadIdx.x] = right;
  if (threadIdx.x == 0) ++*sim.frame_count;
}

void set_up(const Simulation& sim) {}

void run_frame(const Simulation& sim) { whole_frame<<<1, kThreads, 0, sim.main>>>(sim); }
