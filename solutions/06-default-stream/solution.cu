// Lab 06, solved. README.md beside this file says why it works.
#include <atomic>

#include "lab.cuh"

// All three steps name the stream, so none of them lands in the legacy one.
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
  CUDA_CHECK(cudaStreamSynchronize(cudaStreamPerThread));
}

// Making a stream costs more than a launch, so requests take turns at a few that are made once.
// That suits batches of four. A server with no such limit would lend them out from a pool.
struct Lane {
  Lane() {
    CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA_CHECK(cudaEventCreateWithFlags(&decoded, cudaEventDisableTiming));
  }

  cudaStream_t stream;
  cudaEvent_t decoded;
};

void decode_and_serve(const Job& job) {
  static const Lane lanes[kJobs];
  static std::atomic<unsigned> requests;
  const Lane& lane = lanes[requests++ % kJobs];

  // The library's kernel does not wait for a non-blocking stream, and the stream does not wait for
  // the library's kernel, unless it is told to.
  library_decode(job);
  CUDA_CHECK(cudaEventRecord(lane.decoded, cudaStreamLegacy));
  CUDA_CHECK(cudaStreamWaitEvent(lane.stream, lane.decoded));

  enqueue(job, lane.stream);
  CUDA_CHECK(cudaStreamSynchronize(lane.stream));
}

struct Worker {
  Job job{};
  Lane lane;
};

Worker* open_worker() {
  Worker* worker = new Worker;
  CUDA_CHECK(cudaMalloc(&worker->job.words, kThreads * sizeof(unsigned)));
  CUDA_CHECK(cudaMalloc(&worker->job.sum, sizeof(unsigned)));
  return worker;
}

unsigned handle(Worker* worker, const Request& request) {
  Job& job = worker->job;
  const Lane& lane = worker->lane;
  job.rounds = request.rounds;

  // Short steps may share the legacy stream, which keeps them in order.
  CUDA_CHECK(cudaMemcpy(job.words, request.words, sizeof request.words, cudaMemcpyHostToDevice));
  library_decode(job);
  CUDA_CHECK(cudaEventRecord(lane.decoded, cudaStreamLegacy));

  CUDA_CHECK(cudaMemsetAsync(job.sum, 0, sizeof(unsigned), lane.stream));
  CUDA_CHECK(cudaStreamWaitEvent(lane.stream, lane.decoded));
  add_up<<<1, kThreads, 0, lane.stream>>>(job);
  // This thread waits. If the legacy stream did, every other thread would queue up behind it.
  CUDA_CHECK(cudaStreamSynchronize(lane.stream));

  library_sign(job);
  unsigned reply;
  CUDA_CHECK(cudaMemcpy(&reply, job.sum, sizeof reply, cudaMemcpyDeviceToHost));
  return reply;
}

void close_worker(Worker* worker) {
  CUDA_CHECK(cudaFree(worker->job.words));
  CUDA_CHECK(cudaFree(worker->job.sum));
  CUDA_CHECK(cudaEventDestroy(worker->lane.decoded));
  CUDA_CHECK(cudaStreamDestroy(worker->lane.stream));
  delete worker;
}
