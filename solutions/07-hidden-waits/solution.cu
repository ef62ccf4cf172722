// Lab 07, solved. README.md beside this file says why it works.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include "lab.cuh"

bool serialises(Call call) { return call == Call::free || call == Call::free_host; }

// A copy engine writes to pinned memory by itself, so the download only has to be queued.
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

// By default a pool gives its free memory back at every wait, and has to ask for it again.
void keep_pool_memory() {
  cudaMemPool_t pool;
  std::uint64_t bytes_to_keep = UINT64_MAX;
  CUDA_CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CUDA_CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes_to_keep));
}

void run_with_scratch(const Job* jobs) {
  keep_pool_memory();
  for (int i = 0; i < kJobs; ++i) {
    const Job& job = jobs[i];
    unsigned* scratch;
    CUDA_CHECK(cudaMallocAsync(&scratch, kJobBytes, job.stream));
    slow_step<<<1, kThreads, 0, job.stream>>>(job.input, scratch);
    quick_step<<<1, kThreads, 0, job.stream>>>(scratch, job.output);
    CUDA_CHECK(cudaFreeAsync(scratch, job.stream));  // The stream waits, and the host goes on.
  }
}

void run_with_thrust(const Job* jobs) {
  for (int i = 0; i < kJobs; ++i) {
    const Job& job = jobs[i];
    slow_step<<<1, kThreads, 0, job.stream>>>(job.input, job.output);
    thrust::transform(thrust::cuda::par_nosync.on(job.stream), job.output, job.output + kThreads,
                      job.output, QuickStep{});
  }
}
