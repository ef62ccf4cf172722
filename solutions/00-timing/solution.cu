// Lab 00: a stopwatch that tells the truth.
#include "lab.cuh"

double time_ms(Work work) {
  work();  // Pays the first-use costs.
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
  const cudaError_t launch = cudaGetLastError();  // Was the launch accepted?
  if (launch != cudaSuccess) return launch;
  return cudaDeviceSynchronize();  // Did the kernel reach its end?
}
