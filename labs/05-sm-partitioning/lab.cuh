// What the exercise is given, and what it must define.
#pragma once

#include <labkit/device.hpp>
#include <labkit/driver_error.hpp>
#include <labkit/optional.hpp>

// Part 1. The work of one kernel, which needs a thread for each item. Spare threads do no work, but
// they take room on an SM.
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

// Every block stays for 2 ms, with items or without.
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

// Parts 3 and 4. A service answers requests, while bulk work renders the tiles of a large picture.
// Both kernels take blocks of this many threads.
constexpr int kServiceThreads = 512;

// The bulk work: renders `count` tiles, from tile `first` on. The grid may have any size. Block b
// takes tiles first + b, first + b + gridDim.x, and so on, one after the other. Ask for no tile
// beyond the last.
__global__ void render(int first, int count);

// The work of a request. Block b turns query[b] into reply[b].
__global__ void look_up(const unsigned* query, unsigned* reply);

struct Service {
  int tiles;           // How many the bulk work must render.
  double tile_ms;      // How long a block of `render` takes for one tile.
  int request_blocks;  // The blocks of `look_up` that one request needs.
  double look_up_ms;   // How long one such block takes.
  double deadline_ms;  // From a request's arrival until `answer` has returned.
  int blocks_per_sm;   // How many blocks, of either kernel, an SM has room for.
};

struct Request {
  const unsigned* query;  // On the host, pinned: a word for each of the request's blocks.
  unsigned* reply;        // The same.
};

// You define these.
// Called once, and not timed. Afterwards the caller waits for the whole device.
LABKIT_OPTIONAL void open_service(const Service& service);
// Queues the rendering of every tile, and returns without waiting. Called once for each run.
LABKIT_OPTIONAL void start_bulk();
// Called when a request arrives. The reply must be on the host when it returns.
LABKIT_OPTIONAL void answer(const Request& request);
// Called once, and not timed. It gives back everything that the others made, green contexts too.
LABKIT_OPTIONAL void close_service();
