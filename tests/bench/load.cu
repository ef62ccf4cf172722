// Keeps every SM busy for as long as the file that it is given exists, and an hour at most.
// It makes that file itself, once the load has begun.
#include <unistd.h>

#include <fstream>
#include <labkit/buffer.hpp>
#include <labkit/device.hpp>
#include <labkit/host_clock.hpp>

constexpr int kThreads = 512;
constexpr double kMostMs = 3600e3;

__global__ void churn(float* values) {
  float value = threadIdx.x;
  for (int i = 0; i < 200'000; ++i) value = value * 0.999F + 0.5F;
  values[blockIdx.x * kThreads + threadIdx.x] = value;
}

int main(int, char** argv) {
  const int blocks = labkit::sm_count() * labkit::threads_per_sm() / kThreads;
  labkit::Buffer<float> values(blocks * kThreads);
  std::ofstream{argv[1]};
  const double end_ms = labkit::host_ms() + kMostMs;
  while (access(argv[1], F_OK) == 0 && labkit::host_ms() < end_ms) {
    for (int i = 0; i < 4; ++i) churn<<<blocks, kThreads>>>(values);
    CUDA_CHECK(cudaDeviceSynchronize());
  }
}
