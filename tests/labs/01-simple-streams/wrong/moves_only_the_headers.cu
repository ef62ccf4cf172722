// fails: pipeline.values one-engine.values
// Gets the right output with a copy on the host, and sends the GPU only what `process` touches.
#include <cstring>

#include "lab.cuh"

double predict_ms(double kernel_ms, double copy_ms, int streams) {
  return max(kernel_ms, copy_ms) + min(kernel_ms, copy_ms) / streams;
}

Frame* allocate_frames(int count) {
  Frame* frames;
  CUDA_CHECK(cudaMallocHost(&frames, count * sizeof(Frame)));
  return frames;
}

void set_up() {}

void run(const Job& job) {
  const size_t pitch = sizeof(Frame), width = kThreads * sizeof(unsigned);
  std::memcpy(job.output, job.input, job.frames * pitch);
  CUDA_CHECK(
      cudaMemcpy2D(job.device, pitch, job.input, pitch, width, job.frames, cudaMemcpyDefault));
  process<<<job.frames, kThreads>>>(job.device);
  CUDA_CHECK(
      cudaMemcpy2D(job.output, pitch, job.device, pitch, width, job.frames, cudaMemcpyDefault));
}
