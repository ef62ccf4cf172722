// Names the other limit in a tie, counts waves one by one, and swaps equal grids.
#include "lab.cuh"

Fit fit(const Sm& sm, const Block& block) {
  const int shared = block.shared_bytes + sm.reserved_shared_bytes;
  const int counts[] = {sm.threads / block.threads,
                        sm.registers / block.threads / block.registers_per_thread,
                        shared ? sm.shared_bytes / shared : 1000, sm.block_slots};
  int least = 0;
  for (int i = 1; i < 4; ++i) {
    if (counts[i] <= counts[least]) least = i;
  }
  return {counts[least], static_cast<Limit>(least)};
}

double predict_speedup(int jobs, int blocks_per_job, int blocks_at_once) {
  double serial = 0;
  double together = 0;
  for (int left = blocks_per_job; left > 0; left -= blocks_at_once) serial += jobs;
  for (int left = jobs * blocks_per_job; left > 0; left -= blocks_at_once) ++together;
  return serial / together;
}

__global__ void stretch_keys(Batch batch) { stretch_key(batch, blockIdx.x, threadIdx.x); }

void run_batch(const Batch& batch, const cudaStream_t* streams) {
  stretch_keys<<<batch.jobs, kKeysPerJob, 0, streams[0]>>>(batch);
}

void launch(const Grid& grid) {
  grid.kernel<<<grid.blocks, kGridThreads, 0, grid.stream>>>(grid.in, grid.out);
}

void launch_four(const Grid* small, const Grid* big) {
  launch(small[1]);
  launch(small[0]);
  launch(big[1]);
  launch(big[0]);
}
