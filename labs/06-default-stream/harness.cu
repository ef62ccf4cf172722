#include <labkit/harness.cuh>
#include <latch>

#include "host_threads.cuh"
#include "lab.cuh"

// The exercise cannot read it, so only add_up can work out a sum.
static __constant__ unsigned salt;

namespace {

// A job is long beside the first CUDA calls of a new thread, whose cost varies widely.
constexpr int kRounds = 264'000;
// Requests do not all come at one instant. If they did, luck would decide what held what.
constexpr int kMicrosecondsBetweenThreads = 500;

void set_salt(unsigned seed) { CUDA_CHECK(cudaMemcpyToSymbol(salt, &seed, sizeof seed)); }

void enqueue(const Job& job, cudaStream_t stream) {
  CUDA_CHECK(cudaMemsetAsync(job.sum, 0, sizeof(unsigned), stream));
  add_up<<<1, kThreads, 0, stream>>>(job);
  CUDA_CHECK(cudaMemcpyAsync(job.result, job.sum, sizeof(unsigned), cudaMemcpyDefault, stream));
}

std::function<void(const Job&)> handler_in(cudaStream_t stream) {
  return [stream](const Job& job) {
    enqueue(job, stream);
    CUDA_CHECK(cudaStreamSynchronize(stream));
  };
}

// Each job has allocations of its own, so that no one call can clear or copy for several jobs.
struct JobMemory {
  labkit::Buffer<unsigned> words{kThreads};
  labkit::Buffer<unsigned> sum{1};
  labkit::Buffer<unsigned> result{1, labkit::Memory::pinned};
};

class Workload {
 public:
  explicit Workload(labkit::Harness& harness) : rounds(harness.scaled(kRounds)), harness_(harness) {
    for (int i = 0; i < kJobs; ++i) {
      jobs[i] = {memory_[i].words, memory_[i].sum, memory_[i].result, rounds};
      streams[i] = owned_streams_[i];
    }
    harness.number("rounds", rounds);
  }

  void measure(const std::function<unsigned*(int job)>& place_of_sum, bool decoded,
               std::vector<labkit::Phase> phases) {
    for (labkit::Phase& phase : phases) phase.prepare = [this] { reset(); };
    harness_.inputs([this](unsigned seed) { choose_inputs(seed); });
    for (int job = 0; job < kJobs; ++job) {
      harness_.output(kSumOutputs[job], place_of_sum(job), 1, [this, job, decoded](size_t) {
        return expected_sum(harness_.seed(), job, rounds, decoded);
      });
    }
    harness_.measure(phases);
  }

  // Starts `count` threads, one shortly after another, and waits for them all.
  void in_threads(int count, const std::function<void(int thread)>& task) const {
    run_threads(count, harness_.scaled(kMicrosecondsBetweenThreads) / 1e3, task);
  }

  void choose_inputs(unsigned seed) {
    labkit::fill_random(input_, kJobs * kThreads, seed);
    set_salt(seed);
  }

  void reset() {
    for (int i = 0; i < kJobs; ++i) {
      const JobMemory& memory = memory_[i];
      CUDA_CHECK(
          cudaMemcpy(memory.words, input_ + i * kThreads, memory.words.bytes(), cudaMemcpyDefault));
      labkit::Output(memory.sum, memory.sum.bytes()).poison();
      labkit::Output(memory.result, memory.result.bytes()).poison();
    }
  }

  const int rounds;
  Job jobs[kJobs];
  cudaStream_t streams[kJobs];

 private:
  labkit::Harness& harness_;
  unsigned input_[kJobs * kThreads];
  JobMemory memory_[kJobs];
  labkit::Stream owned_streams_[kJobs];
};

void streams(labkit::Harness& harness) {
  Workload work(harness);
  const auto in_streams = [&](int count) {
    for (int i = 0; i < kJobs; ++i) enqueue(work.jobs[i], work.streams[i % count]);
  };
  work.measure([&](int job) { return work.jobs[job].result; }, false,
               {{"baseline", [&] { in_streams(1); }},
                {"bound", [&] { in_streams(kJobs); }},
                {"learner", [&] { run_all(work.jobs, work.streams); }}});
}

// Whether the short jobs that come after a long one return well before it. A wait for a lock is no
// CUDA call, so only this shows it. Jobs that come before the long one have ended when those come,
// which shows a stream that is taken to be free and is not.
bool short_jobs_overtake(const Workload& work, int long_job,
                         const std::function<void(const Job&)>& handler) {
  double returned_ms[kJobs];
  std::latch earlier_jobs(long_job);
  const double start_ms = labkit::host_ms();
  work.in_threads(kJobs, [&](int thread) {
    Job job = work.jobs[thread];
    job.rounds = thread < long_job ? work.rounds / 2 : thread == long_job ? 2 * work.rounds : 1;
    if (thread > long_job) earlier_jobs.wait();
    handler(job);
    returned_ms[thread] = labkit::host_ms() - start_ms;
    if (thread < long_job) earlier_jobs.count_down();
  });
  labkit::wait_for_device();
  return *std::max_element(returned_ms + long_job + 1, returned_ms + kJobs) <
         0.8 * returned_ms[long_job];
}

bool holds_up_short_jobs(const Workload& work, void (*learner)(const Job&)) {
  for (const int long_job : {0, 1}) {
    // A real thread can be late by chance, and so gets several tries.
    const auto can_overtake = [&](const std::function<void(const Job&)>& handler) {
      for (int tries = labkit::on_virtual_gpu() ? 1 : 5; tries > 0; --tries) {
        if (short_jobs_overtake(work, long_job, handler)) return true;
      }
      return false;
    };
    // On some devices no job can overtake, whatever the code.
    if (!can_overtake(learner) && can_overtake(handler_in(cudaStreamPerThread))) return true;
  }
  return false;
}

// Gives each job to a thread of its own, which reads the result as soon as the handler returns.
void measure_handler(labkit::Harness& harness, void (*learner)(const Job&), bool decoded) {
  Workload work(harness);
  unsigned replies[kJobs];
  const auto serve_with = [&](const std::function<void(const Job&)>& handler) {
    work.in_threads(kJobs, [&](int i) {
      handler(work.jobs[i]);
      replies[i] = *work.jobs[i].result;
    });
  };
  const auto try_at_once = [&](const char* name) {
    work.choose_inputs(harness.seed());
    work.reset();
    const auto reply = [&](int thread) {
      Job job = work.jobs[thread];
      job.rounds = rounds_at_once(thread);
      learner(job);
      return *job.result;
    };
    try_all_at_once(harness, name, reply, [&](size_t i) {
      return expected_sum(harness.seed(), i, rounds_at_once(i), decoded);
    });
  };
  try_at_once(kFirstCallsAtOnce);
  work.measure([&](int job) { return &replies[job]; }, decoded,
               {{"baseline", [&] { serve_with(handler_in(cudaStreamLegacy)); }},
                {"bound", [&] { serve_with(handler_in(cudaStreamPerThread)); }},
                {"learner", [&] { serve_with(learner); }}});
  try_at_once(kLaterCallsAtOnce);
  try_many_batches(work.jobs, learner);
  harness.number("short_jobs_held_up", holds_up_short_jobs(work, learner));
}

void threads(labkit::Harness& harness) { measure_handler(harness, serve, false); }
void library(labkit::Harness& harness) { measure_handler(harness, decode_and_serve, true); }

unsigned handle_in_legacy_stream(Job job, const Request& request) {
  job.rounds = request.rounds;
  CUDA_CHECK(cudaMemcpy(job.words, request.words, sizeof request.words, cudaMemcpyDefault));
  library_decode(job);
  CUDA_CHECK(cudaMemset(job.sum, 0, sizeof(unsigned)));
  add_up<<<1, kThreads>>>(job);
  library_sign(job);
  CUDA_CHECK(cudaMemcpy(job.result, job.sum, sizeof(unsigned), cudaMemcpyDefault));
  return *job.result;
}

void server(labkit::Harness& harness) {
  if (!harness.attempted(open_worker, handle, close_worker)) return;
  Workload work(harness);
  Request requests[kRequests];
  unsigned replies[kRequests];
  const auto write_requests = [&](unsigned seed) {
    for (int i = 0; i < kRequests * kThreads; ++i) {
      requests[i / kThreads].words[i % kThreads] = labkit::random_bits(seed, i);
    }
    for (int i = 0; i < kRequests; ++i) requests[i].rounds = rounds_of_request(i, work.rounds);
    set_salt(seed);
  };
  harness.inputs(write_requests);
  harness.output("replies", replies, kRequests,
                 [&](size_t i) { return expected_reply(harness.seed(), i, work.rounds); });

  // The first thread has only request 0, which is the long one.
  const auto serve_with = [&](int threads, const auto& handler) {
    work.in_threads(threads, [&](int thread) {
      const int last = thread * kShortRequestsEach;
      for (int i = std::max(0, last - kShortRequestsEach + 1); i <= last; ++i) {
        replies[i] = handler(thread, requests[i]);
      }
    });
  };
  Worker* workers[kJobs] = {};
  const auto plainly = [&](int thread, const Request& request) {
    return handle_in_legacy_stream(work.jobs[thread], request);
  };
  const auto by_worker = [&](int thread, const Request& request) {
    return handle(workers[thread], request);
  };
  const auto try_at_once = [&](const char* name) {
    write_requests(harness.seed());
    for (int i = 0; i < kJobs; ++i) requests[i].rounds = rounds_at_once(i);
    try_all_at_once(
        harness, name, [&](int thread) { return by_worker(thread, requests[thread]); },
        [&](size_t i) { return expected_reply_at_once(harness.seed(), i); });
  };
  nvtxRangePushA("open to close");
  for (Worker*& worker : workers) worker = open_worker();
  try_at_once(kFirstCallsAtOnce);
  harness.measure({{"baseline", [&] { serve_with(kJobs, plainly); }},
                   {"bound", [&] { serve_with(1, plainly); }},
                   {"learner", [&] { serve_with(kJobs, by_worker); }}});
  try_at_once(kLaterCallsAtOnce);
  for (Worker* worker : workers) close_worker(worker);
  nvtxRangePop();
}

}  // namespace

__global__ void add_up(Job job) {
  atomicAdd(job.sum, labkit::slow_hash(job.words[threadIdx.x], salt, job.rounds));
}

int main(int argc, char** argv) {
  return labkit::run_parts(
      argc, argv,
      {{"streams", streams}, {"threads", threads}, {"library", library}, {"server", server}});
}
