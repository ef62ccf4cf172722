// Attaches the buffer at its first use only, since an attachment lasts.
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
  CUDA_CHECK(cudaEventRecord(total_ready, streams[0]));
  CUDA_CHECK(cudaStreamWaitEvent(streams[1], total_ready));
  CUDA_CHECK(cudaStreamWaitEvent(streams[2], total_ready));

  smooth_head<<<1, 1, 0, streams[0]>>>(signal);
  smooth_middle<<<blocks, kThreads, 0, streams[1]>>>(signal);
  smooth_tail<<<1, 1, 0, streams[2]>>>(signal);

  CUDA_CHECK(cudaDeviceSynchronize());
  return signal->total;
}

void sum_and_read(Signal* current, Signal* next) {
  static Signal* attached = nullptr;
  if (next != attached) {
    CUDA_CHECK(cudaStreamAttachMemAsync(streams[1], next, 0, cudaMemAttachSingle));
    CUDA_CHECK(cudaStreamSynchronize(streams[1]));
    attached = next;
  }

  sum_blocks<<<blocks_for(current->size), kThreads, 0, streams[0]>>>(current);
  read_next(next);
}
