// Builds the graph node by node, with no capture.
#include "lab.cuh"

void run_chains(const Chain* chains) {
  for (int step = 0; step < kChainSteps; ++step) {
    for (int i = 0; i < kChains; ++i) {
      slow_step<<<1, kThreads, 0, chains[i].stream>>>(chains[i].words, step);
    }
  }
}

template <typename Kernel, typename... Arguments>
cudaGraphNode_t add(cudaGraph_t graph, cudaGraphNode_t after, Kernel kernel, int threads,
                    Arguments... arguments) {
  void* pointers[] = {&arguments...};
  cudaKernelNodeParams launch{};
  launch.func = reinterpret_cast<void*>(kernel);
  launch.gridDim = dim3(1);
  launch.blockDim = dim3(threads);
  launch.kernelParams = pointers;
  cudaGraphNode_t node;
  CUDA_CHECK(
      cudaGraphAddKernelNode(&node, graph, after ? &after : nullptr, after ? 1 : 0, &launch));
  return node;
}

cudaGraphExec_t frame;

void set_up(const Simulation& sim) {
  cudaGraph_t graph;
  CUDA_CHECK(cudaGraphCreate(&graph, 0));
  cudaGraphNode_t left = add(graph, nullptr, exchange, kThreads, sim.left, sim.right);
  cudaGraphNode_t right = left;
  for (int step = 0; step < kFrameSteps; ++step) {
    left = add(graph, left, tiny_step, kThreads, sim.left, step);
    right = add(graph, right, tiny_step, kThreads, sim.right, step);
  }
  add(graph, left, count_frame, 1, sim.frame_count);
  CUDA_CHECK(cudaGraphInstantiate(&frame, graph));
  CUDA_CHECK(cudaGraphDestroy(graph));
}

void run_frame(const Simulation& sim) { CUDA_CHECK(cudaGraphLaunch(frame, sim.main)); }
