#include <climits>
#include <labkit/harness.cuh>

#include "lab.cuh"

using labkit::Buffer;
using labkit::Memory;

namespace {

constexpr labkit::Nanoseconds kKernelTime = labkit::kMillisecond;
constexpr double kReadMs = 1;
constexpr int kBlocks = kSamples / kThreads;

unsigned input_seed;

// Each kernel stores its result at the end of its time, so that reading it too early is noticed.
__device__ void store_late(int* where, int value, labkit::Nanoseconds start) {
  labkit::wait_until(start + kKernelTime);
  *where = value;
}

__device__ void smooth_one(Signal* signal, int left, int i, int right) {
  const labkit::Nanoseconds start = labkit::now();
  const int average = (signal->input[left] + signal->input[i] + signal->input[right]) / 3;
  store_late(&signal->output[i], average - signal->total / kSamples, start);
}

void fill(Signal* signal, unsigned seed) {
  signal->size = kSamples;
  for (int i = 0; i < kSamples; ++i) signal->input[i] = sample(seed, i);
}

void waits(labkit::Harness& harness) {
  // Kernels reach pinned memory through the host's pointer too, so it can stand in.
  Buffer<Signal> memory(1, labkit::managed_memory_allowed() ? Memory::managed : Memory::pinned);
  Signal* signal = memory;
  int returned = 0;
  std::vector<int> smoothed(kSamples);
  set_up();

  const auto read_output = [&] {
    std::memcpy(smoothed.data(), signal->output, sizeof signal->output);
  };
  const auto in_one_stream = [&](bool with_ends) {
    sum_blocks<<<kBlocks, kThreads>>>(signal);
    sum_partials<<<1, 1>>>(signal);
    if (with_ends) smooth_head<<<1, 1>>>(signal);
    smooth_middle<<<kBlocks, kThreads>>>(signal);
    if (with_ends) smooth_tail<<<1, 1>>>(signal);
    labkit::wait_for_device();
    read_output();
  };
  const auto exercise = [&] {
    returned = smooth(signal);
    read_output();
  };
  const auto forget_results = [&] {
    signal->total = -1;
    for (int& sum : signal->partial_sums) sum = -1;
    for (int& value : signal->output) value = INT_MIN;
  };
  const int total = expected_sum(harness.seed(), 0, kSamples);
  harness.inputs([&](unsigned seed) { fill(signal, seed); });
  harness.output("total", &returned, 1, [=](size_t) { return total; });
  harness.output("output", smoothed.data(), kSamples,
                 [&](size_t i) { return expected_smooth(harness.seed(), total, i); });
  harness.measure({{"baseline", [&] { in_one_stream(true); }, forget_results},
                   {"bound", [&] { in_one_stream(false); }, forget_results},
                   {"learner", exercise, forget_results}});
}

void attach(labkit::Harness& harness) {
  if (!labkit::managed_memory_allowed()) return harness.unavailable("it needs managed memory");
  Buffer<Signal> current(1, Memory::managed), next(1, Memory::managed);
  set_up();

  // The baseline and the bound have a signal of their own, so what the exercise attaches stays so.
  Buffer<Signal> spare(1, Memory::managed);
  const auto kernel_alone = [&] { sum_blocks<<<kBlocks, kThreads>>>(spare); };
  const auto in_turn = [&] {
    kernel_alone();
    labkit::wait_for_device();
    read_next(spare);
  };
  fill(spare, harness.seed());
  harness.inputs([&](unsigned seed) { fill(current, input_seed = seed); });
  harness.output("sums", current.get()->partial_sums, kBlocks,
                 [&](size_t i) { return expected_sum(harness.seed(), i * kThreads, kThreads); });
  harness.output("next", next.get()->input, kSamples,
                 [&](size_t i) { return next_sample(harness.seed(), i); });
  harness.measure({{"baseline", in_turn}, {"bound", kernel_alone}, {"learner", [&] {
                                                                      sum_and_read(current, next);
                                                                    }}});
}

}  // namespace

__global__ void sum_blocks(Signal* signal) {
  const labkit::Nanoseconds start = labkit::now();
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, signal->input[blockIdx.x * kThreads + threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 0) store_late(&signal->partial_sums[blockIdx.x], sum, start);
}

__global__ void sum_partials(Signal* signal) {
  const labkit::Nanoseconds start = labkit::now();
  int total = 0;
  for (const int sum : signal->partial_sums) total += sum;
  store_late(&signal->total, total, start);
}

__global__ void smooth_head(Signal* signal) { smooth_one(signal, 0, 0, 1); }

__global__ void smooth_middle(Signal* signal) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i > 0 && i < kSamples - 1) smooth_one(signal, i - 1, i, i + 1);
}

__global__ void smooth_tail(Signal* signal) {
  smooth_one(signal, kSamples - 2, kSamples - 1, kSamples - 1);
}

void read_next(Signal* signal) {
  const double start = labkit::host_ms();
  for (int i = 0; i < kSamples; ++i) signal->input[i] = next_sample(input_seed, i);
  labkit::spin_until(start + kReadMs);
}

bool can_prefetch() {
  return labkit::managed_memory_allowed() &&
         labkit::device_attribute(cudaDevAttrConcurrentManagedAccess);
}

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv, {{"waits", waits}, {"attach", attach}});
}
