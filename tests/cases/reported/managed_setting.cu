// Without concurrent managed access the host may touch no managed memory while any kernel runs.
// device: virtual:windows
#include "../case.cuh"

int main(int argc, char** argv) {
  const auto stream = make_stream();
  int* setting;
  cudaMallocManaged(&setting, sizeof(int));
  *setting = 3;
  preload(busy);
  const Stopwatch watch;
  busy<<<1, 32, 0, stream>>>(2 * kMillisecond);
  if (wants_fix(argc, argv)) cudaStreamSynchronize(stream);
  std::printf("setting %d\n", *setting);  // finding: managed-access
  return watch.finish();
}
