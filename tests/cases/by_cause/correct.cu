// Waits, frees and default-stream calls that good programs make.
#include <pthread.h>

#include "../scenarios.cuh"

constexpr size_t kCount = kMiB, kBytes = kCount * sizeof(int);

struct Pipeline {
  void issue(int stream_count) const {
    for (int i = 0; i < 4; ++i) {
      const auto stream = streams[i % stream_count];
      int *there = device + i * kCount, *here = host + i * kCount;
      cudaMemcpyAsync(there, here, kBytes, cudaMemcpyDefault, stream);
      work<<<1, 32, 0, stream>>>(there, kMillisecond / 5);
      cudaMemcpyAsync(here, there, kBytes, cudaMemcpyDefault, stream);
    }
  }

  Streams<4> streams{cudaStreamDefault};
  int* host = pinned_ints(4 * kBytes);
  int* device = device_ints(4 * kBytes);
};

CORRECT(timing_loop_on_the_host) {
  const Pipeline pipeline;
  preload(work);
  for (int repeat = 0; repeat < 4; ++repeat) {
    const Stopwatch watch;
    pipeline.issue(4);
    watch.finish();
  }
  return 0;
}

CORRECT(repeats_inside_one_timing) {
  const Pipeline pipeline;
  preload(work);
  const Stopwatch watch;
  for (int repeat = 0; repeat < 4; ++repeat) {
    pipeline.issue(4);
    cudaDeviceSynchronize();
  }
  return watch.finish();
}

CORRECT(sweep_timed_by_events) {
  const Pipeline pipeline;
  const auto start = make_event(), stop = make_event();
  preload(work);
  for (int stream_count = 1; stream_count <= 4; stream_count *= 2) {
    cudaEventRecord(start);
    pipeline.issue(stream_count);
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    float ms;
    cudaEventElapsedTime(&ms, start, stop);
  }
  return cudaGetLastError();
}

__global__ void left(unsigned long long ns) { wait_for(ns); }
__global__ void right(unsigned long long ns) { wait_for(ns + 1); }

CORRECT(warm_up_that_loads_the_kernels) {
  const Streams<2> streams;
  for (int repeat = 0; repeat < 3; ++repeat) {
    left<<<1, 32, 0, streams[0]>>>(kMillisecond);
    right<<<1, 32, 0, streams[1]>>>(kMillisecond);
    cudaDeviceSynchronize();
  }
  return cudaGetLastError();
}

CORRECT(warm_up_in_the_default_stream) {
  const Streams<2> streams;
  busy<<<1, 32>>>(kMillisecond);
  cudaDeviceSynchronize();
  for (int i = 0; i < 2; ++i) busy<<<1, 32, 0, streams[i]>>>(kMillisecond);
  return cudaDeviceSynchronize();
}

CORRECT(set_up_and_final_frees) {
  const Streams<2> streams(cudaStreamDefault);
  int* host = new int[kCount]();
  int* data[] = {device_ints(kBytes), device_ints(kBytes)};
  preload(work);
  for (int* each : data) cudaMemcpy(each, host, kBytes, cudaMemcpyDefault);
  for (int i = 0; i < 2; ++i) work<<<1, 32, 0, streams[i]>>>(data[i], kMillisecond);
  for (int i = 0; i < 2; ++i) cudaStreamSynchronize(streams[i]);
  for (int* each : data) cudaMemcpy(host, each, kBytes, cudaMemcpyDefault);
  for (int* each : data) cudaFree(each);
  return cudaGetLastError();
}

CORRECT(loop_until_converged) {
  const Streams<1> streams;
  int *state = device_ints(128), *rounds = pinned_ints(sizeof(int));
  cudaMemsetAsync(state, 0, 128, streams[0]);
  do {
    work<<<1, 32, 0, streams[0]>>>(state, kMillisecond / 10);
    cudaMemcpyAsync(rounds, state, sizeof(int), cudaMemcpyDefault, streams[0]);
    cudaStreamSynchronize(streams[0]);
  } while (*rounds < 10);
  return cudaGetLastError();
}

CORRECT(result_decides_the_next_launch) {
  const Streams<2> streams;
  int *data = device_ints(128), *count = pinned_ints(sizeof(int));
  preload(busy, work);
  cudaMemsetAsync(data, 0, 128, streams[0]);
  work<<<1, 32, 0, streams[0]>>>(data, kMillisecond);
  cudaMemcpyAsync(count, data, sizeof(int), cudaMemcpyDefault, streams[0]);
  cudaStreamSynchronize(streams[0]);
  busy<<<*count, 32, 0, streams[1]>>>(kMillisecond);
  return cudaDeviceSynchronize();
}

CORRECT(double_buffering) {
  const Streams<2> streams;
  const cudaEvent_t consumed[] = {make_event(), make_event()};
  int *staging = pinned_ints(2 * 128), *device = device_ints(2 * 128);
  preload(work);
  for (int batch = 0; batch < 8; ++batch) {
    const int slot = batch % 2;
    cudaEventSynchronize(consumed[slot]);
    std::memset(staging + 32 * slot, batch, 128);
    cudaMemcpyAsync(device + 32 * slot, staging + 32 * slot, 128, cudaMemcpyDefault, streams[slot]);
    work<<<1, 32, 0, streams[slot]>>>(device + 32 * slot, kMillisecond / 2);
    cudaEventRecord(consumed[slot], streams[slot]);
  }
  return cudaDeviceSynchronize();
}

CORRECT(wait_between_kernels_that_fill_the_gpu) {
  const Streams<2> streams;
  const int blocks = 2 * sm_count();
  preload(busy);
  for (int i = 0; i < 2; ++i) {
    busy<<<blocks, 1024, 0, streams[i]>>>(2 * kMillisecond);
    cudaStreamSynchronize(streams[i]);
  }
  return cudaGetLastError();
}

CORRECT(no_streams_at_all) {
  int *host = new int[kCount](), *device = device_ints(kBytes);
  for (int round = 0; round < 2; ++round) {
    cudaMemcpy(device, host, kBytes, cudaMemcpyDefault);
    work<<<1, 32>>>(device, kMillisecond);
    cudaDeviceSynchronize();
    cudaMemcpy(host, device, kBytes, cudaMemcpyDefault);
  }
  return cudaFree(device);
}

void* serve(void* data) {
  for (int request = 0; request < 4; ++request) {
    work<<<1, 32, 0, cudaStreamPerThread>>>(static_cast<int*>(data), kMillisecond / 2);
    cudaStreamSynchronize(cudaStreamPerThread);
  }
  return nullptr;
}

CORRECT(threads_that_each_wait) {
  int* data = device_ints(3 * 128);
  preload(work);
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], nullptr, serve, data + 32 * i);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  return cudaGetLastError();
}

// device: virtual
CORRECT(preparation_before_the_stopwatch) {
  const Streams<2> streams;
  int *host = new int[2 * kCount](), *device = device_ints(2 * kBytes);
  for (int i = 0; i < 2; ++i) {
    cudaMemcpyAsync(device + i * kCount, host + i * kCount, kBytes, cudaMemcpyDefault, streams[i]);
    work<<<1, 32, 0, streams[i]>>>(device + i * kCount, kMillisecond / 2);
    cudaStreamSynchronize(streams[i]);
  }
  const Stopwatch watch;
  for (int i = 0; i < 2; ++i) work<<<1, 32, 0, streams[i]>>>(device + i * kCount, 2 * kMillisecond);
  return watch.finish();
}
