// fails only: waits.one-wait waits.host-access
// A loop of queries holds the host just as a wait does.
#include "lab.cuh"

cudaStream_t streams[3];
cudaEvent_t total_ready;

void set_up() {
  for (cudaStream_t& stream : streams) CUDA_CHECK(cudaStreamCreate(&stream));
  CUDA_CHECK(cudaEventCreateWithFlags(&total_ready, cudaEventDisableTiming));
}

int smooth(Signal* signal) {
  const int blocks = blocks_for(signal->size);

  sum_blocks<<<blocks, kThreads, 0, streams[0]>>>(signal);
  sum_partials<<<1, 1, 0, streams[0]>>>(signal);
  while (cudaStreamQuery(streams[0]) == cudaErrorNotReady) {
  }

  smooth_head<<<1, 1, 0, streams[0]>>>(signal);
  smooth_middle<<<blocks, kThreads, 0, streams[1]>>>(signal);
  smooth_tail<<<1, 1, 0, streams[2]>>>(signal);

  CUDA_CHECK(cudaDeviceSynchronize());
  return signal->total;
}

void sum_and_read(Signal* current, Signal* next) {
  CUDA_CHECK(cudaStreamAttachMemAsync(streams[1], next, 0, cudaMemAttachSingle));
  CUDA_CHECK(cudaStreamSynchronize(streams[1]));

  sum_blocks<<<blocks_for(current->size), kThreads, 0, streams[0]>>>(current);
  read_next(next);
}
