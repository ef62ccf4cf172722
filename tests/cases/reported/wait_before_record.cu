// Waiting on an event that has not been recorded yet orders nothing, and raises no error.
#include "../case.cuh"

__global__ void produce(int* value) {
  wait_for(2 * kMillisecond);
  *value = 7;
}
__global__ void consume(const int* value, int* result) { *result = *value + 1; }

int main(int argc, char** argv) {
  const bool fixed = wants_fix(argc, argv);
  const auto producer = make_stream(), consumer = make_stream();
  cudaEvent_t ready;
  cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);
  int* data;
  cudaMalloc(&data, 2 * sizeof(int));
  preload(produce, consume);
  const Stopwatch watch;
  if (!fixed) cudaStreamWaitEvent(consumer, ready);  // finding: unrecorded-event
  produce<<<1, 1, 0, producer>>>(data);
  cudaEventRecord(ready, producer);
  if (fixed) cudaStreamWaitEvent(consumer, ready);
  consume<<<1, 1, 0, consumer>>>(data, data + 1);
  return watch.finish();
}
