// Waits whose purpose is to refill the awaited stream, while the others keep the GPU busy.
// device: virtual
#include <pthread.h>

#include "../scenarios.cuh"

constexpr size_t kChunk = 4 * kMiB;

void refill(cudaStream_t stream, int* staging, int* device, int value) {
  cudaStreamSynchronize(stream);
  std::memset(staging, value, kChunk);
  cudaMemcpyAsync(device, staging, kChunk, cudaMemcpyDefault, stream);
  work<<<1, 32, 0, stream>>>(device, kMillisecond);
}

CORRECT(staging_in_turn) {
  const Streams<2> streams;
  int* staging[] = {pinned_ints(kChunk), pinned_ints(kChunk)};
  int* device = device_ints(8 * kChunk);
  preload(work);
  const Stopwatch watch;
  for (int i = 0; i < 8; ++i) {
    refill(streams[i % 2], staging[i % 2], device + i * kChunk / sizeof(int), i);
  }
  return watch.finish();
}

void* feed(void* staging) {
  int* device = device_ints(kChunk);
  for (int i = 0; i < 4; ++i) refill(cudaStreamPerThread, static_cast<int*>(staging), device, i);
  return nullptr;
}

CORRECT(staging_in_each_thread) {
  int* staging[] = {pinned_ints(kChunk), pinned_ints(kChunk)};
  pthread_t threads[2];
  preload(work);
  const Stopwatch watch;
  for (int i = 0; i < 2; ++i) pthread_create(&threads[i], nullptr, feed, staging[i]);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  return watch.finish();
}
