// One stream for each step, joined by events. Each download is issued two chunks late.
#include "lab.cuh"

double predict_ms(double kernel_ms, double copy_ms, int streams) {
  return kernel_ms > copy_ms ? kernel_ms + copy_ms / streams : copy_ms + kernel_ms / streams;
}

Frame* allocate_frames(int count) {
  Frame* frames;
  CUDA_CHECK(cudaMallocHost(&frames, count * sizeof(Frame)));
  return frames;
}

constexpr int kStreams = 3;
constexpr int kChunks = 32;
cudaStream_t streams[kStreams];
cudaEvent_t done[kStreams];

void set_up() {
  for (cudaStream_t& stream : streams) CUDA_CHECK(cudaStreamCreate(&stream));
  for (cudaEvent_t& event : done)
    CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
}

int chunk_frames(const Job& job) { return (job.frames + kChunks - 1) / kChunks; }

enum Step { kUpload, kProcess, kDownload };

void issue(Step step, const Job& job, int first, cudaStream_t stream) {
  const int count = min(chunk_frames(job), job.frames - first);
  if (first < 0 || count <= 0) return;
  const size_t bytes = count * sizeof(Frame);
  Frame* chunk = job.device + first;
  if (step == kUpload) {
    CUDA_CHECK(cudaMemcpyAsync(chunk, job.input + first, bytes, cudaMemcpyHostToDevice, stream));
  } else if (step == kProcess) {
    process<<<count, kThreads, 0, stream>>>(chunk);
  } else {
    CUDA_CHECK(cudaMemcpyAsync(job.output + first, chunk, bytes, cudaMemcpyDeviceToHost, stream));
  }
}

void run(const Job& job) {
  const int size = chunk_frames(job);
  for (int first = 0; first < job.frames + 2 * size; first += size) {
    // Later steps come first, so that each waits on the record made in the turn before.
    for (int step = kDownload; step >= kUpload; --step) {
      if (step > kUpload && first >= step * size)
        CUDA_CHECK(cudaStreamWaitEvent(streams[step], done[step - 1]));
      issue(static_cast<Step>(step), job, first - step * size, streams[step]);
      CUDA_CHECK(cudaEventRecord(done[step], streams[step]));
    }
  }
}
