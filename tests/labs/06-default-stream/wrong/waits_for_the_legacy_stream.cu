// fails only: threads.overlap
// Waits for stream 0, which takes in the jobs of the other threads' blocking streams.
#include "lab.cuh"

void enqueue(const Job& job, cudaStream_t stream) {
  CUDA_CHECK(cudaMemsetAsync(job.sum, 0, sizeof(unsigned), stream));
  add_up<<<1, kThreads, 0, stream>>>(job);
  CUDA_CHECK(
      cudaMemcpyAsync(job.result, job.sum, sizeof(unsigned), cudaMemcpyDeviceToHost, stream));
}

void run_all(const Job* jobs, const cudaStream_t* streams) {
  for (int i = 0; i < kJobs; ++i) enqueue(jobs[i], streams[i]);
}

void serve(const Job& job) {
  enqueue(job, cudaStreamPerThread);
  CUDA_CHECK(cudaStreamSynchronize(0));
}

void decode_and_serve(const Job& job) {
  cudaStream_t stream;
  cudaEvent_t decoded;
  CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CUDA_CHECK(cudaEventCreateWithFlags(&decoded, cudaEventDisableTiming));

  library_decode(job);
  CUDA_CHECK(cudaEventRecord(decoded, cudaStreamLegacy));
  CUDA_CHECK(cudaStreamWaitEvent(stream, decoded));

  enqueue(job, stream);
  CUDA_CHECK(cudaStreamSynchronize(stream));
  CUDA_CHECK(cudaEventDestroy(decoded));
  CUDA_CHECK(cudaStreamDestroy(stream));
}
