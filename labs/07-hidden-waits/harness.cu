#include <labkit/harness.cuh>
#include <utility>

#include "lab.cuh"

using labkit::Buffer;

namespace {

struct Workload {
  static constexpr size_t kWords = kJobs * kThreads;

  Workload() {
    for (int i = 0; i < kJobs; ++i) {
      jobs[i] = {input + i * kThreads, output + i * kThreads, streams[i]};
    }
  }

  Buffer<unsigned> input{kWords}, output{kWords}, spare{kWords};
  labkit::Stream streams[kJobs];
  Job jobs[kJobs];
};

// What each call needs done before it, and after it.
struct Trial {
  std::function<void()> call, before = [] {}, after = [] {};
};

Trial trial_of(Call call, void** memory, cudaStream_t stream) {
  const auto malloc = [=] { CUDA_CHECK(cudaMalloc(memory, kJobBytes)); };
  const auto free = [=] { CUDA_CHECK(cudaFree(*memory)); };
  const auto malloc_host = [=] { CUDA_CHECK(cudaMallocHost(memory, kJobBytes)); };
  const auto free_host = [=] { CUDA_CHECK(cudaFreeHost(*memory)); };
  const auto malloc_async = [=] { CUDA_CHECK(cudaMallocAsync(memory, kJobBytes, stream)); };
  const auto free_async = [=] { CUDA_CHECK(cudaFreeAsync(*memory, stream)); };
  switch (call) {
    case Call::malloc: return {.call = malloc, .after = free};
    case Call::free: return {.call = free, .before = malloc};
    case Call::malloc_host: return {.call = malloc_host, .after = free_host};
    case Call::free_host: return {.call = free_host, .before = malloc_host};
    case Call::malloc_async: return {.call = malloc_async, .after = free_async};
    default: return {.call = free_async, .before = malloc_async};
  }
}

void predict(labkit::Harness& harness) {
  Workload work;
  const auto launch = [&](int i) {
    slow_step<<<1, kThreads, 0, work.streams[i]>>>(work.jobs[i].input, work.jobs[i].output);
  };
  void* memory = nullptr;
  std::function<void()> tidy_up = [] {};
  std::vector<labkit::Phase> phases;
  std::vector<unsigned char> predictions;
  for (int i = 0; i < kCalls; ++i) {
    const Trial trial = trial_of(static_cast<Call>(i), &memory, work.streams[0]);
    const auto run = [=] {
      launch(0);
      trial.call();
      launch(1);
    };
    const auto prepare = [=, &tidy_up] {
      std::exchange(tidy_up, trial.after)();
      trial.before();
    };
    phases.push_back({kCallNames[i], run, prepare});
    predictions.push_back(serialises(static_cast<Call>(i)));
  }
  harness.random_input(work.input);
  const std::vector<labkit::Timing> timings = harness.measure(phases);
  tidy_up();
  harness.write("predictions", predictions.data(), predictions.size());
  for (int i = 0; i < kCalls; ++i) {
    const bool in_turn = timings[i].median_ms >= 2 * kKernelMs;
    harness.verdict(kCallNames[i], in_turn == predictions[i],
                    in_turn ? "the kernels ran in turn" : "the kernels overlapped");
  }
}

// `ideal(job, spare, stream)` queues one job with no wait, given some device memory of its own.
void measure(labkit::Harness& harness, Workload& work, unsigned* results, int steps,
             const std::function<void(const Job&, unsigned*, cudaStream_t)>& ideal,
             const std::function<void()>& learner) {
  const auto in_streams = [&](int count) {
    for (int i = 0; i < kJobs; ++i) {
      ideal(work.jobs[i], work.spare + i * kThreads, work.streams[i % count]);
    }
  };
  const auto spoil_output = [&] { labkit::Output(work.output, work.output.bytes()).poison(); };
  harness.random_input(work.input);
  harness.output("words", results, Workload::kWords,
                 [&](size_t i) { return expected_word(harness.seed(), i, steps); });
  harness.measure({{"baseline", [&] { in_streams(1); }},
                   {"bound", [&] { in_streams(kJobs); }},
                   {"learner", learner, spoil_output}});
}

void download(labkit::Harness& harness) {
  Workload work;
  unsigned* results = allocate_results(work.output.bytes());
  cudaPointerAttributes attributes{};
  CUDA_CHECK(cudaPointerGetAttributes(&attributes, results));
  if (!results || attributes.type == cudaMemoryTypeDevice) {
    throw std::runtime_error("allocate_results must return host memory");
  }
  Buffer<unsigned> pinned(Workload::kWords, labkit::Memory::pinned);
  const auto ideal = [&](const Job& job, unsigned* spare, cudaStream_t stream) {
    slow_step<<<1, kThreads, 0, stream>>>(job.input, spare);
    unsigned* target = pinned + (spare - work.spare);
    CUDA_CHECK(cudaMemcpyAsync(target, spare, kJobBytes, cudaMemcpyDeviceToHost, stream));
  };
  measure(harness, work, results, 1, ideal, [&] { run_and_download(work.jobs, results); });
}

void measure_two_steps(labkit::Harness& harness, void (*learner)(const Job*)) {
  Workload work;
  const auto ideal = [](const Job& job, unsigned* spare, cudaStream_t stream) {
    slow_step<<<1, kThreads, 0, stream>>>(job.input, spare);
    quick_step<<<1, kThreads, 0, stream>>>(spare, job.output);
  };
  measure(harness, work, work.output, 2, ideal, [&] { learner(work.jobs); });
}

void scratch(labkit::Harness& harness) { measure_two_steps(harness, run_with_scratch); }
void thrust(labkit::Harness& harness) { measure_two_steps(harness, run_with_thrust); }

}  // namespace

__global__ void slow_step(const unsigned* in, unsigned* out) {
  labkit::wait_until(labkit::now() + kKernelMs * labkit::kMillisecond);
  out[threadIdx.x] = QuickStep{}(in[threadIdx.x]);
}

__global__ void quick_step(const unsigned* in, unsigned* out) {
  out[threadIdx.x] = QuickStep{}(in[threadIdx.x]);
}

int main(int argc, char** argv) {
  return labkit::run_parts(
      argc, argv,
      {{"predict", predict}, {"download", download}, {"scratch", scratch}, {"thrust", thrust}});
}
