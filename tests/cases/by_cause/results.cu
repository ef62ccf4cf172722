// The host really reads what it waits for, which only the virtual GPU shows.
// device: virtual
#include "../scenarios.cuh"

template <int count>
struct Parts {
  Parts() {
    cudaMemset(device, 0, count * 128);
    preload(work);
  }

  void issue(int i, unsigned long long ns = kMillisecond) const {
    work<<<1, 32, 0, streams[i]>>>(device + 32 * i, ns);
    cudaMemcpyAsync(host + i, device + 32 * i, sizeof(int), cudaMemcpyDefault, streams[i]);
  }

  const Streams<count> streams;
  int* const device = device_ints(count * 128);
  int* const host = pinned_ints(count * sizeof(int));
};

CASE(summed_as_they_come) {
  const Parts<4> parts;
  const Stopwatch watch;
  int total = 0;
  for (int i = 0; fixed && i < 4; ++i) parts.issue(i);
  for (int i = 0; i < 4; ++i) {
    if (!fixed) parts.issue(i);
    cudaStreamSynchronize(parts.streams[i]);  // finding: host-sync
    total += parts.host[i];
  }
  return watch.finish() + (total != 4);
}

CASE(fetched_into_one_variable) {
  const Parts<3> parts;
  const Stopwatch watch;
  const auto launch = [&](int i) {
    work<<<1, 32, 0, parts.streams[i]>>>(parts.device + 32 * i, kMillisecond);
  };
  int total = 0, part = 0;
  for (int i = 0; fixed && i < 3; ++i) launch(i);
  for (int i = 0; i < 3; ++i) {
    if (!fixed) launch(i);
    cudaStreamSynchronize(parts.streams[i]);  // finding: host-sync
    cudaMemcpy(&part, parts.device + 32 * i, sizeof part, cudaMemcpyDefault);
    total += part;
  }
  return watch.finish() + (total != 3);
}

CORRECT(both_results_decide_the_next_round) {
  const Parts<2> parts;
  const Stopwatch watch;
  do {
    for (int i = 0; i < 2; ++i) parts.issue(i, (2 - i) * kMillisecond);
    cudaDeviceSynchronize();
  } while (parts.host[0] + parts.host[1] < 8);
  return watch.finish();
}
