// device: virtual:windows
#include "../scenarios.cuh"

int* managed_ints() {
  int* data;
  cudaMallocManaged(&data, 128);
  return data;
}

CASE(next_input_filled_during_a_kernel) {
  const Streams<1> streams;
  int *current = managed_ints(), *next = managed_ints();
  if (fixed) next[0] = 1;
  work<<<1, 32, 0, streams[0]>>>(current, kMillisecond);
  if (!fixed) next[0] = 1;  // finding: managed-access
  return cudaDeviceSynchronize();
}

CASE(result_read_while_another_stream_runs) {
  const Streams<2> streams;
  int* result = managed_ints();
  if (fixed) cudaStreamAttachMemAsync(streams[0], result);
  preload(busy, work);
  busy<<<1, 32, 0, streams[1]>>>(3 * kMillisecond);
  work<<<1, 32, 0, streams[0]>>>(result, kMillisecond);
  cudaStreamSynchronize(streams[0]);
  std::printf("%d\n", *result);  // finding: managed-access
  return cudaDeviceSynchronize();
}
