#include <algorithm>
#include <labkit/extra_case.cuh>
#include <labkit/harness.cuh>
#include <labkit/turns.cuh>
#include <utility>

#include "every_winner.hpp"
#include "lab.cuh"

using labkit::Buffer;

// The exercise cannot read these, so only slow_step can work out a hash.
static __constant__ unsigned given_salt;
static __constant__ int given_rounds;

namespace {

constexpr int kRounds = 132'000;

struct Workload {
  static constexpr size_t kWords = kJobs * kThreads;
  // The jobs' arrays lie apart and out of order, since lab.cuh does not say where they are.
  static constexpr int kPlaces[kJobs] = {2, 6, 0, 4};
  static constexpr size_t kSpreadWords = 2 * kWords;

  explicit Workload(labkit::Harness& harness) : rounds(harness.scaled(kRounds)) {
    for (int i = 0; i < kJobs; ++i) {
      jobs[i] = {input + offset_of(i), output + offset_of(i), streams[i]};
    }
    CUDA_CHECK(cudaMemcpyToSymbol(given_rounds, &rounds, sizeof rounds));
    harness.number("rounds", rounds);
    harness.inputs([this](unsigned seed) {
      labkit::fill_random(input_on_host, kWords, seed);
      for (int i = 0; i < kJobs; ++i) {
        CUDA_CHECK(cudaMemcpy(input + offset_of(i), input_on_host + i * kThreads, kJobBytes,
                              cudaMemcpyDefault));
      }
      CUDA_CHECK(cudaMemcpyToSymbol(given_salt, &seed, sizeof seed));
    });
  }

  static int offset_of(int job) { return kPlaces[job] * kThreads; }

  // Lets the checker see whether the exercise wrote to what it may only read.
  void report_inputs(labkit::Harness& harness) const {
    unsigned on_device[kWords];
    for (int i = 0; i < kJobs; ++i) {
      CUDA_CHECK(cudaMemcpy(on_device + i * kThreads, jobs[i].input, kJobBytes, cudaMemcpyDefault));
    }
    int changed = 0;
    for (size_t i = 0; i < kWords; ++i) {
      const unsigned given = labkit::random_bits(harness.seed(), i);
      if (on_device[i] != given || input_on_host[i] != given) ++changed;
    }
    harness.number("changed_inputs", changed);
    harness.verdict("inputs", changed == 0, std::to_string(changed) + " words were overwritten");
  }

  const int rounds;
  unsigned input_on_host[kWords];
  Buffer<unsigned> input{kSpreadWords}, output{kSpreadWords}, spare{kWords};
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
  Workload work(harness);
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
  phases.push_back({"one kernel", [&] { launch(0); }});
  const std::vector<labkit::Timing> timings = harness.measure(phases);
  tidy_up();
  harness.write("predictions", predictions.data(), predictions.size());
  for (int i = 0; i < kCalls; ++i) {
    const bool in_turn = timings[i].median_ms >= 1.9 * timings.back().median_ms;
    harness.verdict(kCallNames[i], in_turn == predictions[i],
                    in_turn ? "the kernels ran in turn" : "the kernels overlapped");
  }
}

// `ideal(job, spare, stream)` queues one job with no wait, given some device memory of its own.
void measure(labkit::Harness& harness, Workload& work,
             const std::function<void(const Job&, unsigned*, cudaStream_t)>& ideal,
             const std::function<void()>& learner) {
  const auto in_streams = [&](int count) {
    for (int i = 0; i < kJobs; ++i) {
      ideal(work.jobs[i], work.spare + i * kThreads, work.streams[i % count]);
    }
  };
  const auto spoil_output = [&] { labkit::Output(work.output, work.output.bytes()).poison(); };
  harness.measure({{"baseline", [&] { in_streams(1); }},
                   {"bound", [&] { in_streams(kJobs); }},
                   {"learner", learner, spoil_output}});
  work.report_inputs(harness);
}

void download(labkit::Harness& harness) {
  Workload work(harness);
  unsigned* results = allocate_results(kJobs * kJobBytes);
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
  harness.output("words", results, Workload::kWords,
                 [&](size_t i) { return expected_word(harness.seed(), i, work.rounds, false); });
  measure(harness, work, ideal, [&] { run_and_download(work.jobs, results); });
}

void measure_two_steps(labkit::Harness& harness, void (*learner)(const Job*)) {
  Workload work(harness);
  const auto ideal = [](const Job& job, unsigned* spare, cudaStream_t stream) {
    slow_step<<<1, kThreads, 0, stream>>>(job.input, spare);
    quick_step<<<1, kThreads, 0, stream>>>(spare, job.output);
  };
  for (int job = 0; job < kJobs; ++job) {
    harness.output(kOutputNames[job], work.jobs[job].output, kThreads, [&, job](size_t i) {
      return expected_word(harness.seed(), job * kThreads + i, work.rounds, true);
    });
  }
  measure(harness, work, ideal, [&] { learner(work.jobs); });
}

void scratch(labkit::Harness& harness) { measure_two_steps(harness, run_with_scratch); }
void thrust(labkit::Harness& harness) { measure_two_steps(harness, run_with_thrust); }

// One search as README.md gives it, with the host in the middle of every generation.
unsigned search_in_turn(const Workload& work, unsigned best) {
  for (int generation = 0; generation < kGenerations; ++generation) {
    unsigned words[kThreads];
    for (int i = 0; i < kThreads; ++i) words[i] = best + i;
    CUDA_CHECK(cudaMemcpy(work.spare, words, kJobBytes, cudaMemcpyHostToDevice));
    slow_step<<<1, kThreads>>>(work.spare, work.output);
    CUDA_CHECK(cudaMemcpy(words, work.output, kJobBytes, cudaMemcpyDeviceToHost));
    best = *std::min_element(words, words + kThreads);
  }
  return best;
}

void try_every_winner(labkit::Harness& harness) {
  const std::vector<unsigned> starts = starts_for_every_winner(harness.seed());
  std::vector<unsigned> found(starts.size());
  CUDA_CHECK(cudaMemcpyToSymbol(given_rounds, &kQuickRounds, sizeof kQuickRounds));
  const auto run_all = [&] {
    std::vector<unsigned> best = found;
    for (size_t first = 0; first < starts.size(); first += kJobs) {
      run_searches(&starts[first], &best[first]);
      std::copy_n(&best[first], kJobs, &found[first]);
      labkit::wait_for_device();
    }
  };
  const auto expected = [&](size_t i) {
    return expected_best(starts[i], harness.seed(), kQuickRounds);
  };
  labkit::try_extra_case(harness, "every_winner", run_all, found.data(), found.size(), expected);
  labkit::try_in_turns(
      harness, "best_in_turns", [&] { run_searches(starts.data(), found.data()); }, found.data(),
      kJobs, expected);
}

void search(labkit::Harness& harness) {
  if (!harness.attempted(run_searches)) return;
  Workload work(harness);
  const unsigned* starts = work.input_on_host;
  unsigned best[kJobs];
  const auto in_turn = [&](int count) {
    for (int i = 0; i < count; ++i) best[i] = search_in_turn(work, starts[i]);
  };
  unsigned found[kJobs];
  const auto exercise = [&] {
    run_searches(starts, best);
    std::memcpy(found, best, sizeof best);
  };
  harness.output("best", found, kJobs, [&](size_t i) {
    return expected_best(labkit::random_bits(harness.seed(), i), harness.seed(), work.rounds);
  });
  harness.measure({{"baseline", [&] { in_turn(kJobs); }},
                   {"bound", [&] { in_turn(1); }},
                   {"learner", exercise, [&] { labkit::Output(best, sizeof best).poison(); }}});
  work.report_inputs(harness);
  try_every_winner(harness);
}

}  // namespace

__global__ void slow_step(const unsigned* in, unsigned* out) {
  out[threadIdx.x] = labkit::slow_hash(in[threadIdx.x], given_salt, given_rounds);
}

__global__ void quick_step(const unsigned* in, unsigned* out) {
  out[threadIdx.x] = QuickStep{}(in[threadIdx.x]);
}

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"predict", predict},
                            {"download", download},
                            {"scratch", scratch},
                            {"thrust", thrust},
                            {"search", search}});
}
