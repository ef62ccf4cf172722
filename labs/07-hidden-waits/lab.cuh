// What the exercise is given, and what it must define.
#pragma once

#include <labkit/error.hpp>

#include "reference.hpp"

// There are kJobs = 4 of these, and none shares any memory with another.
struct Job {
  const unsigned* input;  // On the GPU: kThreads words.
  unsigned* output;       // The same.
  cudaStream_t stream;    // The job's own, from cudaStreamCreate.
};
constexpr size_t kJobBytes = kThreads * sizeof(unsigned);

// Launch each as one block of kThreads threads. `in` and `out` must not overlap.
__global__ void slow_step(const unsigned* in, unsigned* out);   // Takes 3 ms.
__global__ void quick_step(const unsigned* in, unsigned* out);  // Takes a few microseconds.

// What quick_step does to each word, for Thrust.
struct QuickStep {
  __device__ unsigned operator()(unsigned word) const { return labkit::mix(word); }
};

// You define these.
bool serialises(Call call);
unsigned* allocate_results(size_t bytes);
void run_and_download(const Job* jobs, unsigned* results);
void run_with_scratch(const Job* jobs);
void run_with_thrust(const Job* jobs);
