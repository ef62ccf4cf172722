// Keeps every call that waits, and makes it only once all the slow steps are queued.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include "lab.cuh"

bool serialises(Call call) { return call == Call::free || call == Call::free_host; }

unsigned* allocate_results(size_t bytes) { return static_cast<unsigned*>(malloc(bytes)); }

void run_and_download(const Job* jobs, unsigned* results) {
  for (int i = 0; i < kJobs; ++i) {
    slow_step<<<1, kThreads, 0, jobs[i].stream>>>(jobs[i].input, jobs[i].output);
  }
  for (int i = 0; i < kJobs; ++i) {
    CUDA_CHECK(
        cudaMemcpy(results + i * kThreads, jobs[i].output, kJobBytes, cudaMemcpyDeviceToHost));
  }
}

void run_with_scratch(const Job* jobs) {
  unsigned* scratch[kJobs];
  for (int i = 0; i < kJobs; ++i) {
    CUDA_CHECK(cudaMalloc(&scratch[i], kJobBytes));
    slow_step<<<1, kThreads, 0, jobs[i].stream>>>(jobs[i].input, scratch[i]);
    quick_step<<<1, kThreads, 0, jobs[i].stream>>>(scratch[i], jobs[i].output);
  }
  for (unsigned* memory : scratch) CUDA_CHECK(cudaFree(memory));
}

void run_with_thrust(const Job* jobs) {
  for (int i = 0; i < kJobs; ++i) {
    slow_step<<<1, kThreads, 0, jobs[i].stream>>>(jobs[i].input, jobs[i].output);
  }
  for (int i = 0; i < kJobs; ++i) {
    unsigned* words = jobs[i].output;
    thrust::transform(thrust::device, words, words + kThreads, words, QuickStep{});
  }
}
