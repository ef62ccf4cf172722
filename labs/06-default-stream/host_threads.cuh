// The ways in which the harness calls the exercise from several host threads.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <labkit/turns.cuh>
#include <thread>
#include <vector>

#include "lab.cuh"

// Runs `count` threads, of which each begins `gap_ms` after the one before, and waits for them all.
static void run_threads(int count, double gap_ms, const std::function<void(int thread)>& task) {
  const double start_ms = labkit::host_ms();
  std::vector<std::future<void>> threads;
  for (int i = 0; i < count; ++i) {
    labkit::spin_until(start_ms + i * gap_ms);
    threads.push_back(std::async(std::launch::async, [&task, i] {
      task(i);
      CUDA_CHECK(cudaGetLastError());
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

static void run_threads_at_once(const std::function<void(int thread)>& task) {
  // Where threads take turns, starting one takes several.
  const auto start = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  run_threads(kJobs, 0, [&](int thread) {
    std::this_thread::sleep_until(start);
    task(thread);
  });
}

// A lock that is let go too soon leaves no race to find, so this makes it show. Threads that begin
// at one instant and take turns go through the same code in step, and each overwrites what they
// share before the others have used it.
template <typename Reference>
static void try_all_at_once(labkit::Harness& harness, const char* name,
                            const std::function<unsigned(int thread)>& reply, Reference reference) {
  unsigned replies[kJobs];
  const auto run = [&] {
    run_threads_at_once([&](int thread) { replies[thread] = reply(thread); });
  };
  labkit::try_in_turns(harness, name, run, replies, kJobs, reference);
}

// Streams that are chosen by chance, or by a hash of the thread's id, clash only now and then. A
// new thread gets the id of one that has been joined, so others must take up the old ids first.
static void try_many_batches(const Job* jobs, void (*learner)(const Job&)) {
  constexpr int kBatches = 48;
  constexpr int kRoundsThatOutlastALaunch = 2000;
  if (!labkit::on_virtual_gpu()) return;
  std::vector<std::jthread> holders_of_old_ids;
  for (int batch = 0; batch < kBatches; ++batch) {
    for (int thread = 0; thread < kJobs; ++thread) holders_of_old_ids.emplace_back([] {});
    nvtxRangePushA(kAnotherBatch);
    run_threads_at_once([&](int thread) {
      Job job = jobs[thread];
      job.rounds = kRoundsThatOutlastALaunch;
      learner(job);
    });
    labkit::wait_for_device();
    nvtxRangePop();
  }
}
