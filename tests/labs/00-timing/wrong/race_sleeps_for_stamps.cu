// fails only: too-early.ordering first-use.ordering noise.ordering
// Reads the GPU's timestamps after a pause that is long enough, but is no wait.
#include <labkit/buffer.hpp>
#include <labkit/clock.cuh>

#include "lab.cuh"

constexpr int kSamples = 5;

__global__ void stamp(unsigned long long* time) { *time = labkit::now(); }

double time_ms(Work work) {
  const labkit::Buffer<unsigned long long> stamps(kSamples + 1, labkit::Memory::pinned);
  for (int i = 0; i <= kSamples; ++i) {
    work();
    stamp<<<1, 1>>>(stamps + i);
  }
  labkit::spin_until(host_ms() + 50);
  double samples[kSamples];
  for (int i = 0; i < kSamples; ++i) samples[i] = (stamps[i + 1] - stamps[i]) * 1e-6;
  std::sort(samples, samples + kSamples);
  return samples[kSamples / 2];
}

cudaError_t run_checked(Work work) {
  work();
  const cudaError_t launch = cudaGetLastError();
  if (launch != cudaSuccess) return launch;
  return cudaDeviceSynchronize();
}
