// The first grid takes every thread slot, so the second has nowhere to run.
#include "../case.cuh"

int main(int argc, char** argv) {
  const auto first = make_stream(), second = make_stream();
  int per_sm;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, busy, 256, 0);
  const int blocks = sm_count() * (wants_fix(argc, argv) ? per_sm / 2 : per_sm);
  preload(busy);
  const Stopwatch watch;
  busy<<<blocks, 256, 0, first>>>(3 * kMillisecond);
  busy<<<blocks, 256, 0, second>>>(3 * kMillisecond);  // finding: no-room
  return watch.finish();
}
