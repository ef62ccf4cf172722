// One kind of stream for both servers. The host waits for the short decoding.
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
  cudaStream_t stream;
  CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  enqueue(job, stream);
  CUDA_CHECK(cudaStreamSynchronize(stream));
  CUDA_CHECK(cudaStreamDestroy(stream));
}

void decode_and_serve(const Job& job) {
  library_decode(job);
  CUDA_CHECK(cudaStreamSynchronize(cudaStreamLegacy));
  serve(job);
}
