// fails only: errors.status
// Runs the work once to ask about the launch, and again to ask about the kernel.
#include "lab.cuh"

double time_ms(Work work) {
  work();
  CUDA_CHECK(cudaDeviceSynchronize());

  constexpr int kSamples = 9;
  double samples[kSamples];
  for (double& sample : samples) {
    const double start = host_ms();
    work();
    CUDA_CHECK(cudaDeviceSynchronize());
    sample = host_ms() - start;
  }
  std::sort(samples, samples + kSamples);
  return samples[kSamples / 2];
}

cudaError_t run_checked(Work work) {
  work();
  const cudaError_t launch = cudaGetLastError();
  if (launch != cudaSuccess) return launch;
  work();
  return cudaDeviceSynchronize();
}
