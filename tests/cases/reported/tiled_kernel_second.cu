// A kernel without shared memory leaves each SM split in favour of L1 until the SM is idle.
#include "../case.cuh"

__global__ void tiled() { wait_for(3 * kMillisecond); }

int main(int argc, char** argv) {
  const auto first = make_stream(), second = make_stream();
  const int sms = sm_count();
  if (wants_fix(argc, argv)) {
    cudaFuncSetAttribute(busy, cudaFuncAttributePreferredSharedMemoryCarveout, 100);
  }
  preload(busy, tiled);
  const Stopwatch watch;
  busy<<<sms, 256, 0, first>>>(3 * kMillisecond);
  tiled<<<sms, 256, 32 * 1024, second>>>();  // finding: carveout
  return watch.finish();
}
