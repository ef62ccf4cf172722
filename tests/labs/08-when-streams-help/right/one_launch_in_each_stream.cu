// Keeps the eight streams, and gives each an eighth of the jobs in one launch.
#include "lab.cuh"

Fit fit(const Sm& sm, const Block& block) {
  Fit tightest{sm.block_slots, Limit::block_slots};
  const auto consider = [&](int available, int per_block, Limit limit) {
    if (per_block * tightest.blocks > available) tightest = {available / per_block, limit};
  };
  consider(sm.threads, block.threads, Limit::threads);
  consider(sm.registers, block.threads * block.registers_per_thread, Limit::registers);
  consider(sm.shared_bytes, block.shared_bytes + sm.reserved_shared_bytes, Limit::shared_memory);
  return tightest;
}

double predict_speedup(int jobs, int blocks_per_job, int blocks_at_once) {
  const auto waves = [&](int blocks) { return (blocks + blocks_at_once - 1) / blocks_at_once; };
  return 1.0 * jobs * waves(blocks_per_job) / waves(jobs * blocks_per_job);
}

__global__ void stretch_keys(Batch batch, int first) {
  stretch_key(batch, first + blockIdx.x * kStreams, threadIdx.x);
}

void run_batch(const Batch& batch, const cudaStream_t* streams) {
  for (int i = 0; i < kStreams; ++i) {
    const int jobs = (batch.jobs - i + kStreams - 1) / kStreams;
    stretch_keys<<<jobs, kKeysPerJob, 0, streams[i]>>>(batch, i);
  }
}

void launch(const Grid& grid) {
  grid.kernel<<<grid.blocks, kGridThreads, 0, grid.stream>>>(grid.in, grid.out);
}

void launch_four(const Grid* small, const Grid* big) {
  launch(small[0]);
  launch(small[1]);
  launch(big[0]);
  launch(big[1]);
}
