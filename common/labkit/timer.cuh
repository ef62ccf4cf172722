/// @file
/// Two stopwatches, each with warm-up, repeats, median and spread.
#pragma once

#include "labkit/gate.cuh"
#include "labkit/host_clock.hpp"
#include "labkit/statistics.hpp"
#include "labkit/stream.hpp"

namespace labkit {

/// How often to run the work.
struct Repeats {
  int warm_ups = 2;  ///< Runs that pay the first-use costs, and are not counted.
  int samples = 31;  ///< Runs that are counted.
};

/// Waits for the whole device, and throws if any launch or kernel has failed.
inline void wait_for_device() {
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaDeviceSynchronize());
}

/// Times `work()` on the host's clock, from an idle device to an idle device.
/// This is what a user waits for. The work may use any streams, and may wait.
template <typename Work>
Timing time_on_host(Work work, Repeats repeats = {}) {
  for (int i = 0; i < repeats.warm_ups; ++i) work();
  wait_for_device();
  std::vector<double> samples_ms;
  for (int i = 0; i < repeats.samples; ++i) {
    const double start = host_ms();
    work();
    wait_for_device();
    samples_ms.push_back(host_ms() - start);
  }
  return summarize(samples_ms);
}

/// Times what `work()` queues in `stream`, between two events. A Gate holds the stream until all
/// is queued, which keeps the host's jitter out of the figure. So the work must not wait for the
/// GPU, and needs a warm-up, since loading a kernel is such a wait.
template <typename Work>
Timing time_on_device(cudaStream_t stream, Work work, Repeats repeats = {}) {
  for (int i = 0; i < repeats.warm_ups; ++i) work();
  wait_for_device();
  Gate gate;
  Event start;
  Event stop;
  std::vector<double> samples_ms;
  for (int i = 0; i < repeats.samples; ++i) {
    gate.close(stream);
    CUDA_CHECK(cudaEventRecord(start, stream));
    work();
    CUDA_CHECK(cudaEventRecord(stop, stream));
    gate.open();
    wait_for_device();
    if (gate.expired()) {
      throw std::runtime_error("the timed work waits for the GPU: time it with time_on_host");
    }
    float elapsed_ms = 0;
    CUDA_CHECK(cudaEventElapsedTime(&elapsed_ms, start, stop));
    samples_ms.push_back(elapsed_ms);
  }
  return summarize(samples_ms);
}

}  // namespace labkit
