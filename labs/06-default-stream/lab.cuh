// What the exercise is given, and what it must define.
#pragma once

#include <labkit/error.hpp>

#include "reference.hpp"

// There are kJobs = 4 of these, and none shares any memory with another.
struct Job {
  unsigned* words;   // On the GPU: kThreads of them.
  unsigned* sum;     // On the GPU. It starts out holding rubbish.
  unsigned* result;  // In pinned host memory: where the sum must end up.
};

// Adds the words to *sum, and takes 3 ms: add_up<<<1, kThreads, 0, stream>>>(job).
__global__ void add_up(Job job);

// From a library that you cannot rebuild. It launches a short kernel that decodes job.words in
// place, in the legacy default stream, and returns without waiting for it.
void library_decode(const Job& job);

// You define these.
void run_all(const Job* jobs, const cudaStream_t* streams);
void serve(const Job& job);
void decode_and_serve(const Job& job);
