// Loads the kernels by running them once. The plugins share one new context.
#include <labkit/buffer.hpp>

#include "lab.cuh"

void set_up_files() {
  const labkit::Buffer<unsigned> scratch(kThreads);
  CUDA_CHECK(cudaMemset(scratch, 0, scratch.bytes()));
  square<<<1, kThreads>>>(scratch, scratch);
  cube<<<1, kThreads>>>(scratch, scratch);
  CUDA_CHECK(cudaDeviceSynchronize());
}

void run_files(const Job& job) {
  square<<<1, kThreads, 0, job.streams[0]>>>(job.input, job.outputs[0]);
  cube<<<1, kThreads, 0, job.streams[1]>>>(job.input, job.outputs[1]);
}

CUfunction kernels[2];

void set_up_modules(const Job& job) {
  for (int i = 0; i < 2; ++i) kernels[i] = load(job.images[i]);
}

void run_modules(const Job& job) {
  for (int i = 0; i < 2; ++i) launch(kernels[i], job.streams[i], job.input, job.outputs[i]);
}

struct Plugin {
  CUcontext context;
  CUstream stream;
  CUfunction kernel;
} plugins[2];

void set_up_plugins(const Job& job) {
  CUcontext shared;
  CUDA_CHECK(cuCtxCreate_v4(&shared, nullptr, 0, 0));
  for (int i = 0; i < 2; ++i) {
    plugins[i].context = shared;
    CUDA_CHECK(cuStreamCreate(&plugins[i].stream, CU_STREAM_DEFAULT));
    plugins[i].kernel = load(job.images[i]);
  }
}

void run_plugins(const Job& job) {
  for (int i = 0; i < 2; ++i) {
    CUDA_CHECK(cuCtxSetCurrent(plugins[i].context));
    launch(plugins[i].kernel, plugins[i].stream, job.input, job.outputs[i]);
  }
  for (const Plugin& plugin : plugins) CUDA_CHECK(cuStreamSynchronize(plugin.stream));
}
