// fails: predict.prediction batch.values order.values
// Leaves the streams' last wave unrounded, hashes on the host, and makes room by shrinking the
// blocks.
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
  return 1.0 * waves(blocks_per_job) * blocks_at_once / blocks_per_job;
}

void run_batch(const Batch& batch, const cudaStream_t* streams) {
  const int keys = batch.jobs * kKeysPerJob;
  static unsigned* words = nullptr;
  if (!words) CUDA_CHECK(cudaMallocHost(&words, keys * sizeof(unsigned)));
  CUDA_CHECK(cudaMemcpy(words, batch.keys, keys * sizeof(unsigned), cudaMemcpyDefault));
  for (int i = 0; i < keys; ++i) words[i] = stretch(words[i], batch.rounds);
  CUDA_CHECK(cudaMemcpy(batch.hashes, words, keys * sizeof(unsigned), cudaMemcpyDefault));
}

void launch(const Grid& grid) {
  grid.kernel<<<grid.blocks, 32, 0, grid.stream>>>(grid.in, grid.out);
}

void launch_four(const Grid* small, const Grid* big) {
  launch(big[0]);
  launch(small[0]);
  launch(big[1]);
  launch(small[1]);
}
