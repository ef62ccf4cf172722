// Streams share eight hardware queues; a kernel waiting for its predecessor holds up its queue.
#include "../case.cuh"

int main(int argc, char** argv) {
  const bool breadth_first = wants_fix(argc, argv);
  constexpr int kStreams = 24;
  cudaStream_t streams[kStreams];
  for (auto& stream : streams) stream = make_stream();
  preload(busy);
  const Stopwatch watch;
  for (int i = 0; i < 2 * kStreams; ++i) {
    busy<<<1, 32, 0, streams[breadth_first ? i % kStreams : i / 2]>>>(
        2 * kMillisecond);  // finding: queue-limit
  }
  return watch.finish();
}
