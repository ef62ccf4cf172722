// Four bytes copied "asynchronously" into ordinary memory hold the host until the stream drains.
#include "../case.cuh"

__global__ void solve(int* status) {
  wait_for(4 * kMillisecond);
  *status = 1;
}

int main(int argc, char** argv) {
  cudaStream_t streams[3] = {make_stream(), make_stream(), make_stream()};
  int on_stack[3], *results = on_stack, *status;
  if (wants_fix(argc, argv)) cudaMallocHost(&results, sizeof on_stack);
  cudaMalloc(&status, sizeof on_stack);
  preload(solve);
  const Stopwatch watch;
  for (int i = 0; i < 3; ++i) {
    solve<<<1, 1, 0, streams[i]>>>(status + i);
    cudaMemcpyAsync(results + i, status + i, sizeof(int), cudaMemcpyDefault,
                    streams[i]);  // finding: pageable-copy
  }
  return watch.finish();
}
