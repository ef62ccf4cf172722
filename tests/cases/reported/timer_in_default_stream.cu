// An event recorded in the default stream is a barrier between all blocking streams.
#include "../case.cuh"

int main(int argc, char** argv) {
  const bool fixed = wants_fix(argc, argv);
  cudaStream_t streams[4];
  cudaEvent_t laps[4];
  for (int i = 0; i < 4; ++i) cudaStreamCreate(&streams[i]), cudaEventCreate(&laps[i]);
  preload(busy);
  const Stopwatch watch;
  for (int i = 0; i < 4; ++i) {
    busy<<<2, 128, 0, streams[i]>>>(3 * kMillisecond);
    cudaEventRecord(laps[i], fixed ? streams[i] : nullptr);  // finding: default-stream
  }
  return watch.finish();
}
