// fails: scratch.values scratch.ordering
// Takes the allocation out of the loop, so that the jobs share it.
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
  unsigned* scratch;
  CUDA_CHECK(cudaMalloc(&scratch, kJobBytes));
  for (int i = 0; i < kJobs; ++i) {
    slow_step<<<1, kThreads, 0, jobs[i].stream>>>(jobs[i].input, scratch);
  }
  CUDA_CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < kJobs; ++i) {
    quick_step<<<1, kThreads, 0, jobs[i].stream>>>(scratch, jobs[i].output);
  }
  CUDA_CHECK(cudaFree(scratch));
}

// In place of Thrust, which is slow to compile.
__global__ void finish(unsigned* words) { words[threadIdx.x] = QuickStep{}(words[threadIdx.x]); }

void run_with_thrust(const Job* jobs) {
  for (int i = 0; i < kJobs; ++i) {
    slow_step<<<1, kThreads, 0, jobs[i].stream>>>(jobs[i].input, jobs[i].output);
    finish<<<1, kThreads, 0, jobs[i].stream>>>(jobs[i].output);
  }
}
