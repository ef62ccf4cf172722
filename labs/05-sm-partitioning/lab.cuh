// What the exercise is given, and what it must define.
#pragma once

#include <labkit/device.hpp>
#include <labkit/driver_error.hpp>

// Part 1. The work of one kernel, which needs a thread for each item. Spare threads do no harm.
struct Task {
  int items;
  int sms;  // How many SMs it is meant to run on.
  const unsigned* input;
  unsigned* output;
  cudaStream_t stream;
};

struct Job {
  Task major;   // Four fifths of the SMs, with 768 items for each.
  Task minor;   // The other SMs, with 1,024 items for each.
  Task filler;  // The same SMs as `major`, with 256 items for each.
};

// Like a service that polls for requests, every block stays for 2 ms, with items or without.
__global__ void major_kernel(Task task);
__global__ void minor_kernel(Task task);
__global__ void filler_kernel(Task task);

// Part 2. The harness fills the GPU with 4 ms of work through `bulk`. Then, 0.2 ms later, it
// launches one block that needs 20 us through `urgent`.
struct Streams {
  cudaStream_t bulk;
  cudaStream_t urgent;
};

// You define these.
void launch_all(const Job& job);
Streams make_streams();
