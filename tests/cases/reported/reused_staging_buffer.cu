// A pinned source is read when the copy runs, not when it is queued.
#include "../case.cuh"

int main(int argc, char** argv) {
  constexpr int kCount = 4096;
  const auto stream = make_stream();
  int *staging, *device;
  cudaMallocHost(&staging, kCount * sizeof(int));
  cudaMalloc(&device, 2 * kCount * sizeof(int));
  const Stopwatch watch;
  for (int batch = 0; batch < 2; ++batch) {
    for (int i = 0; i < kCount; ++i) staging[i] = batch + i;  // finding: host-race
    cudaMemcpyAsync(device + batch * kCount, staging, kCount * sizeof(int), cudaMemcpyDefault,
                    stream);
    if (wants_fix(argc, argv)) cudaStreamSynchronize(stream);
  }
  return watch.finish();
}
