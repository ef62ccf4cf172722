// What the exercise is given, and what it must define.
#pragma once

#include <labkit/driver_error.hpp>
#include <labkit/optional.hpp>
#include <stdexcept>

#include "reference.hpp"

// Parts 1 to 3. Two independent kernels, numbered 0 and 1. Each is one block of kThreads, and waits
// on the clock for 20 ms in place of real work.
struct Job {
  const unsigned* input;  // All three arrays are pinned, so every context can reach them.
  unsigned* outputs[2];
  cudaStream_t streams[2];  // In the program's usual context, the primary one.
  const char* images[2];    // Modules for cuModuleLoadData. Each has one kernel, named "plugin".
};

__global__ void square(const unsigned* input, unsigned* output);  // Compiled in square.cu.
__global__ void cube(const unsigned* input, unsigned* output);    // Compiled in cube.cu.

// Loads a module into the current context, where it stays, and returns its kernel.
inline CUfunction load(const char* image) {
  CUmodule module;
  CUfunction kernel;
  CUDA_CHECK(cuModuleLoadData(&module, image));
  CUDA_CHECK(cuModuleGetFunction(&kernel, module, "plugin"));
  return kernel;
}

// The driver API's way to write kernel<<<1, kThreads, 0, stream>>>(input, output).
// The kernel and the stream must belong to the current context.
inline void launch(CUfunction kernel, CUstream stream, const unsigned* input, unsigned* output) {
  // Most driver calls fail with no context. A launch may get away with it, but nothing says so.
  CUcontext current;
  CUDA_CHECK(cuCtxGetCurrent(&current));
  if (!current) throw std::runtime_error("launch() was called while no context was current");
  void* arguments[] = {&input, &output};
  CUDA_CHECK(cuLaunchKernel(kernel, 1, 1, 1, kThreads, 1, 1, 0, stream, arguments, nullptr));
}

// You define these. After each run, the caller waits for the primary context and reads the outputs.
// So work in any other context must have been waited for. A module may be unloaded only once the
// host has waited for its kernels.
void set_up_files();
void run_files(const Job& job);
void set_up_modules(const Job& job);
void run_modules(const Job& job);
void set_up_plugins(const Job& job);  // Called with the primary context current.
void run_plugins(const Job& job);     // Called with no context current, as on a new thread.

// Part 4. A request goes through kSteps = 3 plugins, in order. The first reads `input` and writes
// `output`. Each of the others reads `output`, and writes it again. A step lasts 20 ms.
struct Request {
  int plugins[kSteps];    // Each is from 0 up to, but not including, Batch::plugins.
  const unsigned* input;  // Neither array need lie next to another request's.
  unsigned* output;
};

// No request depends on another. For any one step, they want at most `room` different plugins.
struct Batch {
  const char* const* images;  // A module for each plugin. Its kernel is named "plugin".
  int plugins;
  int room;  // The most modules that may be loaded at one time.
  const Request* requests;
  int count;
};

// You define this. It is called with no context current, and all of it is timed. When it returns,
// it has waited for every request, and has given back each module, stream and event that it made.
LABKIT_OPTIONAL void serve(const Batch& batch);
