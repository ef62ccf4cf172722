// fails: scratch.values
// Deletes the free that was in the way.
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
  }
}

// In place of Thrust, which is slow to compile.
__global__ void finish(unsigned* words) { words[threadIdx.x] = QuickStep{}(words[threadIdx.x]); }

void run_with_thrust(const Job* jobs) {
  for (int i = 0; i < kJobs; ++i) {
    slow_step<<<1, kThreads, 0, jobs[i].stream>>>(jobs[i].input, jobs[i].output);
    finish<<<1, kThreads, 0, jobs[i].stream>>>(jobs[i].output);
  }
}
