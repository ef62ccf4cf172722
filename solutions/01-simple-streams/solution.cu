// Lab 01: copy and compute at the same time.
#include "lab.cuh"

// The longer stage never pauses. Of the shorter one, only one chunk has nothing to hide behind.
double predict_ms(double kernel_ms, double copy_ms, int streams) {
  return max(kernel_ms, copy_ms) + min(kernel_ms, copy_ms) / streams;
}

Frame* allocate_frames(int count) {
  Frame* frames;
  CUDA_CHECK(cudaMallocHost(&frames, count * sizeof(Frame)));
  return frames;
}

constexpr int kChunks = 32;
cudaStream_t uploads, kernels, downloads;  // One stream for each kind of hardware.
cudaEvent_t uploaded[kChunks], processed[kChunks];

void set_up() {
  CUDA_CHECK(cudaStreamCreate(&uploads));
  CUDA_CHECK(cudaStreamCreate(&kernels));
  CUDA_CHECK(cudaStreamCreate(&downloads));
  for (int i = 0; i < kChunks; ++i) {
    CUDA_CHECK(cudaEventCreateWithFlags(&uploaded[i], cudaEventDisableTiming));
    CUDA_CHECK(cudaEventCreateWithFlags(&processed[i], cudaEventDisableTiming));
  }
}

// The i-th share of the job. The shares differ by one frame at most.
Job chunk_of(const Job& job, int i) {
  const int first = job.frames * i / kChunks;
  const int end = job.frames * (i + 1) / kChunks;
  return {job.input + first, job.device + first, job.output + first, end - first};
}

void upload_and_process(const Job& chunk, int i) {
  const size_t bytes = chunk.frames * sizeof(Frame);
  CUDA_CHECK(cudaMemcpyAsync(chunk.device, chunk.input, bytes, cudaMemcpyHostToDevice, uploads));
  CUDA_CHECK(cudaEventRecord(uploaded[i], uploads));
  CUDA_CHECK(cudaStreamWaitEvent(kernels, uploaded[i]));
  if (chunk.frames > 0) process<<<chunk.frames, kThreads, 0, kernels>>>(chunk.device);
  CUDA_CHECK(cudaEventRecord(processed[i], kernels));
}

void download(const Job& chunk, int i) {
  const size_t bytes = chunk.frames * sizeof(Frame);
  CUDA_CHECK(cudaStreamWaitEvent(downloads, processed[i]));
  CUDA_CHECK(cudaMemcpyAsync(chunk.output, chunk.device, bytes, cudaMemcpyDeviceToHost, downloads));
}

// Each download is issued two chunks late, so a lone copy engine never waits for a kernel.
void run(const Job& job) {
  constexpr int kLag = 2;
  for (int i = 0; i < kChunks + kLag; ++i) {
    if (i < kChunks) upload_and_process(chunk_of(job, i), i);
    if (i >= kLag) download(chunk_of(job, i - kLag), i - kLag);
  }
}
