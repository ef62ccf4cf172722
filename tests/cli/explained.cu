// Two kernels that a wait keeps apart, unless the argument is "together". Other arguments choose
// how the program goes wrong.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void busy() {
  for (const long long start = clock64(); clock64() - start < CYCLES;) continue;
}

int main(int argc, char** argv) {
  const auto is = [&](const char* name) { return argc > 1 && std::strcmp(argv[1], name) == 0; };
  std::printf("hello \x1b[2J\xff\n");
  std::fflush(stdout);
  if (is("idle")) return 0;
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  busy<<<1, 32, 0, first>>>();
  if (!is("together")) cudaDeviceSynchronize();
  nvtxRangePushA("tail");
  busy<<<1, 32, 0, second>>>();
  cudaDeviceSynchronize();
  nvtxRangePop();
  if (is("crash")) std::abort();
  while (is("hang")) pause();
}
