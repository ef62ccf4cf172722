#include <labkit/harness.cuh>

#include "lab.cuh"

namespace {

constexpr labkit::Nanoseconds kKernelTime = 2 * labkit::kMillisecond;

__device__ void scramble(const unsigned* input, unsigned* output) {
  const labkit::Nanoseconds start = labkit::now();
  const int i = blockIdx.x * kThreads + threadIdx.x;
  output[i] = labkit::mix(input[kTileWords + i]);
  labkit::wait_until(start + kKernelTime);
}

__device__ void look_up(const unsigned* input, unsigned* output) {
  const labkit::Nanoseconds start = labkit::now();
  __shared__ unsigned tile[kTileWords];
  for (int word = threadIdx.x; word < kTileWords; word += kThreads) tile[word] = input[word];
  __syncthreads();
  const int i = blockIdx.x * kThreads + threadIdx.x;
  output[i] = tile[input[kTileWords + i] % kTileWords];
  labkit::wait_until(start + kKernelTime);
}

// The baseline and the bound use twins of the kernels, which the exercise's settings do not reach.
__global__ void plain_twin(const unsigned* input, unsigned* output) { scramble(input, output); }
__global__ void tiled_twin(const unsigned* input, unsigned* output) { look_up(input, output); }

using Kernel = void (*)(const unsigned*, unsigned*);

void library_launch(const Job& job, Kernel first, Kernel second) {
  first<<<job.blocks, kThreads, 0, job.plain_stream>>>(job.input, job.plain_output);
  second<<<job.blocks, kThreads, 0, job.tiled_stream>>>(job.input, job.tiled_output);
}

void measure(labkit::Harness& harness, void (*learner)(const Job&)) {
  const int blocks = labkit::sm_count();
  const size_t size = blocks * kThreads;
  labkit::Buffer<unsigned> input(kTileWords + size), plain_output(size), tiled_output(size);
  labkit::Stream plain_stream, tiled_stream;
  const Job job{blocks, input, plain_output, tiled_output, plain_stream, tiled_stream};

  harness.random_input(input);
  harness.output("plain", plain_output.get(), size,
                 [&](size_t i) { return expected_plain(harness.seed(), i); });
  harness.output("tiled", tiled_output.get(), size,
                 [&](size_t i) { return expected_tiled(harness.seed(), i); });
  // A preference for the whole device would reach the twins too, so it is set aside while they run.
  cudaFuncCache device_preference = cudaFuncCachePreferNone;
  const auto set_aside = [&] {
    CUDA_CHECK(cudaDeviceGetCacheConfig(&device_preference));
    CUDA_CHECK(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
  };
  const auto put_back = [&] { CUDA_CHECK(cudaDeviceSetCacheConfig(device_preference)); };
  harness.measure({{"baseline", [&] { library_launch(job, plain_twin, tiled_twin); }, set_aside},
                   {"bound", [&] { library_launch(job, plain_twin, plain_twin); }},
                   {"learner", [&] { learner(job); }, put_back}});
}

void order(labkit::Harness& harness) { measure(harness, launch_both); }

void preference(labkit::Harness& harness) {
  configure();
  measure(harness, [](const Job& job) { library_launch(job, plain, tiled); });
}

}  // namespace

__global__ void plain(const unsigned* input, unsigned* output) { scramble(input, output); }
__global__ void tiled(const unsigned* input, unsigned* output) { look_up(input, output); }

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv, {{"order", order}, {"preference", preference}});
}
