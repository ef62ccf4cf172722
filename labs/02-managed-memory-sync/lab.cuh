// What the exercise is given, and what it must define.
#pragma once

#include <labkit/device.hpp>
#include <labkit/optional.hpp>

#include "poster.hpp"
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

// sum_partials is quick. The others simulate, for equally long, on a few SMs.
//                                                     Reads          Writes
__global__ void sum_blocks(Signal* signal);     //     input          partial_sums
__global__ void sum_partials(Signal* signal);   //     partial_sums   total
__global__ void smooth_head(Signal* signal);    //     input, total   the first output
__global__ void smooth_middle(Signal* signal);  //     input, total   all outputs but two
__global__ void smooth_tail(Signal* signal);    //     input, total   the last output

// Fills `signal->input` on the CPU, as if from a file. It takes nearly as long as sum_blocks.
void read_next(Signal* signal);

// Whether this is managed memory, on a GPU that can prefetch it.
bool can_prefetch();

// cudaMemPrefetchAsync and cudaMemAdvise, whose arguments changed in CUDA 13.
#if CUDART_VERSION >= 13000
inline cudaError_t prefetch_to_gpu(const void* memory, size_t bytes, cudaStream_t stream) {
  return cudaMemPrefetchAsync(memory, bytes, {cudaMemLocationTypeDevice, 0}, 0, stream);
}
inline cudaError_t prefetch_back_to_host(const void* memory, size_t bytes, cudaStream_t stream) {
  return cudaMemPrefetchAsync(memory, bytes, {cudaMemLocationTypeHost, 0}, 0, stream);
}
inline cudaError_t advise_about_gpu(const void* memory, size_t bytes, cudaMemoryAdvise advice) {
  return cudaMemAdvise(memory, bytes, advice, {cudaMemLocationTypeDevice, 0});
}
inline cudaError_t advise_about_host(const void* memory, size_t bytes, cudaMemoryAdvise advice) {
  return cudaMemAdvise(memory, bytes, advice, {cudaMemLocationTypeHost, 0});
}
#else
inline cudaError_t prefetch_to_gpu(const void* memory, size_t bytes, cudaStream_t stream) {
  return cudaMemPrefetchAsync(memory, bytes, 0, stream);
}
inline cudaError_t prefetch_back_to_host(const void* memory, size_t bytes, cudaStream_t stream) {
  return cudaMemPrefetchAsync(memory, bytes, cudaCpuDeviceId, stream);
}
inline cudaError_t advise_about_gpu(const void* memory, size_t bytes, cudaMemoryAdvise advice) {
  return cudaMemAdvise(memory, bytes, advice, 0);
}
inline cudaError_t advise_about_host(const void* memory, size_t bytes, cudaMemoryAdvise advice) {
  return cudaMemAdvise(memory, bytes, advice, cudaCpuDeviceId);
}
#endif

// You define these, for parts 1 and 2.
void set_up();
int smooth(Signal* signal);  // Its caller reads the output at once.
// A call may get a new pair of signals, but a `next` never comes back as a `current`. Its caller
// waits for the whole device.
void sum_and_read(Signal* current, Signal* next);

// One track of the song in part 3. The array of tracks is managed memory.
constexpr int kMostTracks = 8;
struct Track {
  int source_count;  // 0, 1 or 2.
  int sources[2];    // The indices of the tracks that are mixed into this one. They are earlier.
  int steps;         // How long it takes to render.
  int samples[kThreads];
};

// Reads the samples of the track and of its sources, and replaces the track's own.
// Launch it as render<<<1, kThreads, 0, stream>>>(tracks, index).
__global__ void render(Track* tracks, int index);

// You define this, for part 3. set_up has been called, and the caller reads every track at once.
// There are from 1 to kMostTracks, and each goes into the last one, directly or through others.
LABKIT_OPTIONAL void render_all(Track* tracks, int count);

// You define this, for part 4. The host has the page at first. Returns how many touches fault.
LABKIT_OPTIONAL int count_faults(const PageTouch* touches, int count, bool read_mostly);

// Part 5. poster.hpp has the types, and the sizes of the three allocations.
// Launch the kernel as paint_poster<<<kPosterBlocks, kPosterThreads, 0, stream>>>(poster).
constexpr int kPosterBlocks = 128;
constexpr int kPosterThreads = 256;
//                                                 photo           shades      palette
__global__ void paint_poster(Poster poster);  //   reads all       writes all  reads and writes
void adjust_palette(const Poster& poster);    //   reads all over  -           reads and writes
void print_poster(const Poster& poster);      //   -               reads all   reads

// You define this, for part 5. set_up has been called. Each call gets new allocations: the host
// has just written the photo and the palette, and nothing has touched the shades.
LABKIT_OPTIONAL void make_poster(const Poster& poster);
