// fails: graph.values
// The side stream enters the capture and never comes back.
#include "lab.cuh"

void run_chains(const Chain* chains) {
  for (int step = 0; step < kChainSteps; ++step) {
    for (int i = 0; i < kChains; ++i) {
      slow_step<<<1, kThreads, 0, chains[i].stream>>>(chains[i].words, step);
    }
  }
}

void issue_frame(const Simulation& sim) {
  exchange<<<1, kThreads, 0, sim.main>>>(sim.left, sim.right);
  CUDA_CHECK(cudaEventRecord(sim.forked, sim.main));
  CUDA_CHECK(cudaStreamWaitEvent(sim.side, sim.forked));
  for (int step = 0; step < kFrameSteps; ++step) {
    tiny_step<<<1, kThreads, 0, sim.main>>>(sim.left, step);
    tiny_step<<<1, kThreads, 0, sim.side>>>(sim.right, step);
  }
  count_frame<<<1, 1, 0, sim.main>>>(sim.frame_count);
}

cudaGraphExec_t frame;

void set_up(const Simulation& sim) {
  cudaGraph_t graph;
  CUDA_CHECK(cudaStreamBeginCapture(sim.main, cudaStreamCaptureModeGlobal));
  issue_frame(sim);
  CUDA_CHECK(cudaStreamEndCapture(sim.main, &graph));
  CUDA_CHECK(cudaGraphInstantiate(&frame, graph));
  CUDA_CHECK(cudaGraphDestroy(graph));
}

void run_frame(const Simulation& sim) { CUDA_CHECK(cudaGraphLaunch(frame, sim.main)); }
