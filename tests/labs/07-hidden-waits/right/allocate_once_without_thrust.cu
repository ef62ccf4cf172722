// Registers ordinary memory, keeps one scratch buffer for each job, and needs no Thrust.
#include <cstdlib>

#include "lab.cuh"

bool serialises(Call call) { return call == Call::free || call == Call::free_host; }

unsigned* allocate_results(size_t bytes) {
  void* results = std::malloc(bytes);
  CUDA_CHECK(cudaHostRegister(results, bytes, cudaHostRegisterDefault));
  return static_cast<unsigned*>(results);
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
  static unsigned* scratch[kJobs];
  for (int i = 0; i < kJobs; ++i) {
    if (!scratch[i]) CUDA_CHECK(cudaMalloc(&scratch[i], kJobBytes));
    slow_step<<<1, kThreads, 0, jobs[i].stream>>>(jobs[i].input, scratch[i]);
    quick_step<<<1, kThreads, 0, jobs[i].stream>>>(scratch[i], jobs[i].output);
  }
}

void run_with_thrust(const Job* jobs) { run_with_scratch(jobs); }
