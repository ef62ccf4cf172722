// What the exercise is given, and what it must define.
#pragma once

#include <labkit/device.hpp>

#include "reference.hpp"

// One allocation of managed memory, which the host and the GPU reach through the same pointer.
struct Signal {
  int size;
  int input[kSamples];
  int partial_sums[kSamples / kThreads];
  int total;
  int output[kSamples];
};

// The number of blocks that give each sample a thread.
inline int blocks_for(int size) { return labkit::blocks_for(size, kThreads); }

// Each kernel lasts 1 ms, and takes only a few SMs.   Reads          Writes
__global__ void sum_blocks(Signal* signal);     //     input          partial_sums
__global__ void sum_partials(Signal* signal);   //     partial_sums   total
__global__ void smooth_head(Signal* signal);    //     input, total   the first output
__global__ void smooth_middle(Signal* signal);  //     input, total   all outputs but two
__global__ void smooth_tail(Signal* signal);    //     input, total   the last output

// Fills `signal->input` on the CPU, as if from a file. It takes 1 ms.
void read_next(Signal* signal);

// Whether this is managed memory, on a GPU that can prefetch it.
bool can_prefetch();

// cudaMemPrefetchAsync to the GPU, whose arguments changed in CUDA 13.
inline cudaError_t prefetch_to_gpu(const void* memory, size_t bytes, cudaStream_t stream) {
#if CUDART_VERSION >= 13000
  return cudaMemPrefetchAsync(memory, bytes, {cudaMemLocationTypeDevice, 0}, 0, stream);
#else
  return cudaMemPrefetchAsync(memory, bytes, 0, stream);
#endif
}

// You define these.
void set_up();
int smooth(Signal* signal);                        // Its caller reads the output at once.
void sum_and_read(Signal* current, Signal* next);  // Its caller waits for the whole device.
