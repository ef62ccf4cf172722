// Batches with a thread for each key in blocks of 64, and runs both big grids in one stream.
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

__global__ void stretch_keys(Batch batch) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  stretch_key(batch, i / kKeysPerJob, i % kKeysPerJob);
}

void run_batch(const Batch& batch, const cudaStream_t* streams) {
  stretch_keys<<<batch.jobs * kKeysPerJob / 64, 64, 0, streams[0]>>>(batch);
}

void launch(const Grid& grid) {
  grid.kernel<<<grid.blocks, kGridThreads, 0, grid.stream>>>(grid.in, grid.out);
}

void launch_four(const Grid* small, const Grid* big) {
  launch(small[0]);
  launch(small[1]);
  launch(big[0]);
  Grid second = big[1];
  second.stream = big[0].stream;
  launch(second);
}
