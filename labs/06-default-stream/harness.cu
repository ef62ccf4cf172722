#include <future>
#include <labkit/harness.cuh>

#include "lab.cuh"

namespace {

// Requests do not all come at one instant. If they did, luck would decide what held what.
constexpr double kMsBetweenRequests = 0.25;

void enqueue(const Job& job, cudaStream_t stream) {
  CUDA_CHECK(cudaMemsetAsync(job.sum, 0, sizeof(unsigned), stream));
  add_up<<<1, kThreads, 0, stream>>>(job);
  CUDA_CHECK(cudaMemcpyAsync(job.result, job.sum, sizeof(unsigned), cudaMemcpyDefault, stream));
}

class Workload {
 public:
  Workload() {
    for (int i = 0; i < kJobs; ++i) {
      jobs[i] = {words_ + i * kThreads, sums_ + i, results + i};
      streams[i] = owned_streams_[i];
    }
  }

  void measure(labkit::Harness& harness, unsigned* sums, bool decoded,
               std::vector<labkit::Phase> phases) {
    for (labkit::Phase& phase : phases) phase.prepare = [this] { reset(); };
    harness.random_input(input_);
    harness.output("sums", sums, kJobs,
                   [&](size_t i) { return expected_sum(harness.seed(), i, decoded); });
    harness.measure(phases);
  }

  labkit::Buffer<unsigned> results{kJobs, labkit::Memory::pinned};
  Job jobs[kJobs];
  cudaStream_t streams[kJobs];

 private:
  void reset() {
    CUDA_CHECK(cudaMemcpy(words_, input_, input_.bytes(), cudaMemcpyDefault));
    labkit::Output(sums_, sums_.bytes()).poison();
    labkit::Output(results, results.bytes()).poison();
  }

  labkit::Buffer<unsigned> input_{kJobs * kThreads};
  labkit::Buffer<unsigned> words_{kJobs * kThreads};
  labkit::Buffer<unsigned> sums_{kJobs};
  labkit::Stream owned_streams_[kJobs];
};

void streams(labkit::Harness& harness) {
  Workload work;
  const auto in_streams = [&](int count) {
    for (int i = 0; i < kJobs; ++i) enqueue(work.jobs[i], work.streams[i % count]);
  };
  work.measure(harness, work.results, false,
               {{"baseline", [&] { in_streams(1); }},
                {"bound", [&] { in_streams(kJobs); }},
                {"learner", [&] { run_all(work.jobs, work.streams); }}});
}

// Gives each job to a thread of its own, which reads the result as soon as `handler` returns.
void serve_in_threads(const Job* jobs, unsigned* replies,
                      const std::function<void(const Job&)>& handler) {
  const double start_ms = labkit::host_ms();
  std::future<void> threads[kJobs];
  for (int i = 0; i < kJobs; ++i) {
    labkit::spin_until(start_ms + i * kMsBetweenRequests);
    threads[i] = std::async(std::launch::async, [&, i] {
      handler(jobs[i]);
      CUDA_CHECK(cudaGetLastError());
      replies[i] = *jobs[i].result;
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

void measure_server(labkit::Harness& harness, void (*learner)(const Job&), bool decoded) {
  Workload work;
  unsigned replies[kJobs];
  const auto in_stream = [&](cudaStream_t stream) {
    serve_in_threads(work.jobs, replies, [stream](const Job& job) {
      enqueue(job, stream);
      CUDA_CHECK(cudaStreamSynchronize(stream));
    });
  };
  work.measure(harness, replies, decoded,
               {{"baseline", [&] { in_stream(cudaStreamLegacy); }},
                {"bound", [&] { in_stream(cudaStreamPerThread); }},
                {"learner", [&] { serve_in_threads(work.jobs, replies, learner); }}});
}

void threads(labkit::Harness& harness) { measure_server(harness, serve, false); }
void library(labkit::Harness& harness) { measure_server(harness, decode_and_serve, true); }

}  // namespace

// It touches memory last, so a missing dependency still gives the right sum, as it often does.
__global__ void add_up(Job job) {
  labkit::wait_until(labkit::now() + kKernelMs * labkit::kMillisecond);
  atomicAdd(job.sum, job.words[threadIdx.x]);
}

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"streams", streams}, {"threads", threads}, {"library", library}});
}
