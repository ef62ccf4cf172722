// Frees pool memory with cudaFree once it has waited, and needs no Thrust.
#include "lab.cuh"

bool serialises(Call call) { return call == Call::free || call == Call::free_host; }

unsigned* allocate_results(size_t bytes) {
  unsigned* results;
  CUDA_CHECK(cudaMallocHost(&results, bytes));
  return results;
}

void run_and_download(const Job* jobs, unsigned* results) {
  for (int i = 0; i < kJobs; ++i) {
    const Job& job = jobs[i];
    slow_step<<<1, kThreads, 0, job.stream>>>(job.input, job.output);
    CUDA_CHECK(cudaMemcpyAsync(results + i * kThreads, job.output, kJobBytes,
                               cudaMemcpyDeviceToHost, job.stream));
  }
}

void run_with_scratch(const Job* jobs) {
  unsigned* scratch[kJobs];
  for (int i = 0; i < kJobs; ++i) {
    const Job& job = jobs[i];
    CUDA_CHECK(cudaMallocAsync(&scratch[i], kJobBytes, job.stream));
    slow_step<<<1, kThreads, 0, job.stream>>>(job.input, scratch[i]);
    quick_step<<<1, kThreads, 0, job.stream>>>(scratch[i], job.output);
  }
  CUDA_CHECK(cudaDeviceSynchronize());
  for (unsigned* memory : scratch) CUDA_CHECK(cudaFree(memory));
}

void run_with_thrust(const Job* jobs) { run_with_scratch(jobs); }
