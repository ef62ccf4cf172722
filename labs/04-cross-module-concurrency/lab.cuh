// What the exercise is given, and what it must define.
#pragma once

#include <labkit/driver_error.hpp>

#include "reference.hpp"

// Two independent kernels, numbered 0 and 1. Each is one block of kThreads, and works for 20 ms.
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
inline void launch(CUfunction kernel, CUstream stream, const unsigned* input, unsigned* output) {
  void* arguments[] = {&input, &output};
  CUDA_CHECK(cuLaunchKernel(kernel, 1, 1, 1, kThreads, 1, 1, 0, stream, arguments, nullptr));
}

// You define these.
void set_up_files();
void run_files(const Job& job);
void set_up_modules(const Job& job);
void run_modules(const Job& job);
void set_up_plugins(const Job& job);
void run_plugins(const Job& job);
