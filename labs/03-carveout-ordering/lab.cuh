// What the exercise is given, and what it must define.
#pragma once

#include <labkit/error.hpp>

#include "reference.hpp"

struct Job {
  int blocks;  // One for each SM.
  const unsigned* input;
  unsigned* plain_output;
  unsigned* tiled_output;
  cudaStream_t plain_stream;
  cudaStream_t tiled_stream;
};

// Each kernel lasts 2 ms, with kThreads = 256 threads a block. Neither needs the other's result.
__global__ void plain(const unsigned* input, unsigned* output);  // No shared memory.
__global__ void tiled(const unsigned* input, unsigned* output);  // 32 KiB of it a block.

// You define these.
void launch_both(const Job& job);
void configure();
