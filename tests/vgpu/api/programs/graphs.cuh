#pragma once

#include "scenario.cuh"

constexpr auto kGlobal = cudaStreamCaptureModeGlobal;

inline cudaGraph_t end_capture(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph));
  return executable;
}

inline void follow(cudaStream_t follower, cudaStream_t leader) {
  const auto event = new_event(cudaEventDisableTiming);
  OK(cudaEventRecord(event, leader));
  OK(cudaStreamWaitEvent(follower, event));
  OK(cudaEventDestroy(event));
}

template <class Work>
cudaGraph_t captured(cudaStream_t stream, Work work) {
  OK(cudaStreamBeginCapture(stream, kGlobal));
  work();
  return end_capture(stream);
}
