#include <cooperative_groups.h>
#include <unistd.h>

#include <cassert>

#include "scenario.cuh"

// From CUDA 13 the runtime passes on the driver's error for a bad launch shape.
constexpr auto kBadShape =
    CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;

__global__ void __launch_bounds__(64) bounded() {}
__global__ void insist(int value) { assert(value == 1); }
__global__ void give_up() { __trap(); }

__global__ void count_then_read(int* cells) {
  if (threadIdx.x == 0) atomicAdd(cells, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x == 0) cells[1] = cells[0];
}

void bad_launches() {
  int* cell = device_cells();
  store<<<0, 1>>>(cell, 1);
  EXPECT_EQ(cudaGetLastError(), kBadShape);
  store<<<1, 1025>>>(cell, 1);
  EXPECT_EQ(cudaGetLastError(), kBadShape);
  store<<<dim3(1, 65536), 1>>>(cell, 1);
  EXPECT_EQ(cudaGetLastError(), kBadShape);
  store<<<1, dim3(1, 1, 65)>>>(cell, 1);
  EXPECT_EQ(cudaGetLastError(), kBadShape);
  store<<<1, 1, 49 * 1024>>>(cell, 1);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  bounded<<<1, 128>>>();
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  FAILS(cudaLaunchKernel(static_cast<void*>(nullptr), 1, 1, nullptr, 0, nullptr),
        cudaErrorInvalidDeviceFunction);
  EXPECT_EQ(value_of(cell), 0);
}

void attributes() {
  int* cell = device_cells();
  cudaFuncAttributes found;
  OK(cudaFuncGetAttributes(&found, bounded));
  EXPECT_EQ(found.maxThreadsPerBlock, 64);
  EXPECT_EQ(found.maxDynamicSharedSizeBytes, 48 * 1024);
  EXPECT_EQ(found.preferredShmemCarveout, -1);
  FAILS(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20),
        cudaErrorInvalidValue);
  FAILS(cudaFuncSetAttribute(add, cudaFuncAttributePreferredSharedMemoryCarveout, 101),
        cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 * 1024));
  add<<<1, 1, 60 * 1024>>>(cell, 2);
  EXPECT_EQ(value_of(cell), 2);

  cudaDeviceProp device;
  int blocks = 0, threads = 0, sms = 0;
  OK(cudaGetDeviceProperties(&device, 0));
  OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  EXPECT_EQ(sms, device.multiProcessorCount);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 256, 0));
  EXPECT_EQ(blocks, device.maxThreadsPerMultiProcessor / 256);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 256, 60 * 1024));
  EXPECT_EQ(blocks, 0);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 0));
  EXPECT_EQ(blocks, device.maxThreadsPerMultiProcessor / 128);
  OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, store));
  EXPECT_EQ(blocks * threads, sms * device.maxThreadsPerMultiProcessor);
}

void extended_launch() {
  int* cells = device_cells(2);
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{8, 64, 0, nullptr, &cooperative, 1};
  OK(cudaLaunchKernelEx(&config, count_then_read, cells));
  EXPECT_EQ(value_of(cells + 1), 8);
  void* arguments[] = {&cells};
  OK(cudaLaunchCooperativeKernel(count_then_read, 4, 32, arguments));
  EXPECT_EQ(value_of(cells + 1), 12);
  FAILS(cudaLaunchCooperativeKernel(count_then_read, 100'000, 32, arguments),
        cudaErrorCooperativeLaunchTooLarge);
}

__global__ void newcomer() {}

// Prints "overtaken" unless loading `newcomer` is a barrier to the other streams.
void lazy_load() {
  const Gate gate;
  const auto held = new_stream(), first = new_stream(), second = new_stream();
  int* cell = device_cells();
  gate.hold(held);
  newcomer<<<1, 1, 0, first>>>();
  store<<<1, 1, 0, second>>>(cell, 1);
  usleep(2000);
  if (cudaStreamQuery(second) == cudaSuccess) std::puts("overtaken");
  EXPECT_EQ(cudaStreamQuery(held), cudaErrorNotReady);
  gate.open();
  EXPECT_EQ(value_of(cell), 1);
}

void expect_sticky(cudaError_t error) {
  void* memory;
  int count = 0;
  EXPECT_EQ(cudaDeviceSynchronize(), error);
  EXPECT_EQ(cudaGetLastError(), error);
  OK(cudaGetLastError());
  EXPECT_EQ(cudaMalloc(&memory, 4), error);
  EXPECT_EQ(cudaStreamQuery(nullptr), error);
  OK(cudaGetDeviceCount(&count));
}

void failed_assert() {
  insist<<<1, 1>>>(2);
  expect_sticky(cudaErrorAssert);
}

void trap() {
  give_up<<<1, 1>>>();
  expect_sticky(cudaErrorLaunchFailure);
}

void reset() {
  int* cell = device_cells();
  OK(cudaDeviceReset());
  FAILS(cudaFree(cell), cudaErrorInvalidValue);
  cell = device_cells();
  store<<<1, 1>>>(cell, 3);
  EXPECT_EQ(value_of(cell), 3);
}

int main(int argc, char** argv) {
  return run_scenarios(argc, argv,
                       {{"bad_launches", bad_launches},
                        {"attributes", attributes},
                        {"extended_launch", extended_launch},
                        {"failed_assert", failed_assert},
                        {"lazy_load", lazy_load},
                        {"trap", trap},
                        {"reset", reset}});
}
