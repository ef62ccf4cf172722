// fails only: plugins.speed
// Blames the kind of stream, and keeps the two contexts.
#include "lab.cuh"

void set_up_files() {
  cudaFuncAttributes attributes;
  CUDA_CHECK(cudaFuncGetAttributes(&attributes, square));
  CUDA_CHECK(cudaFuncGetAttributes(&attributes, cube));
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
  for (int i = 0; i < 2; ++i) {
    CUDA_CHECK(cuCtxCreate_v4(&plugins[i].context, nullptr, 0, 0));
    CUDA_CHECK(cuStreamCreate(&plugins[i].stream, CU_STREAM_NON_BLOCKING));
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
