#include <nvtx3/nvToolsExt.h>

#include "scenario.cuh"

void legacy_stream() {
  const Gate gate;
  const auto blocking = new_stream(cudaStreamDefault), apart = new_stream();
  int* cells = device_cells(2);
  gate.hold(blocking);
  EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
  OK(cudaPeekAtLastError());
  store<<<1, 1>>>(cells, 1);
  store<<<1, 1, 0, apart>>>(cells + 1, 2);
  OK(cudaStreamSynchronize(apart));
  EXPECT_EQ(cudaStreamQuery(cudaStreamLegacy), cudaErrorNotReady);
  add<<<1, 1, 0, cudaStreamPerThread>>>(cells, 10);
  EXPECT_EQ(cudaStreamQuery(cudaStreamPerThread), cudaErrorNotReady);
  gate.open();
  EXPECT_EQ(value_of(cells), 11);
}

void idle_blocking_stream() {
  const Gate gate;
  const auto blocking = new_stream(cudaStreamDefault);
  gate.hold(cudaStreamLegacy);
  OK(cudaStreamQuery(blocking));
  gate.open();
  OK(cudaDeviceSynchronize());
}

void stream_properties() {
  int least = 1, greatest = 1, priority = 1;
  unsigned flags = 0;
  cudaStream_t stream;
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  EXPECT(least == 0 && greatest < 0);
  OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  OK(cudaStreamGetPriority(stream, &priority));
  EXPECT_EQ(priority, greatest);
  OK(cudaStreamGetFlags(stream, &flags));
  EXPECT_EQ(flags, cudaStreamNonBlocking);
  int* cell = device_cells();
  store<<<1, 1, 0, stream>>>(cell, 4);
  OK(cudaStreamDestroy(stream));
  EXPECT_EQ(value_of(cell), 4);
  FAILS(cudaStreamCreateWithFlags(&stream, 8), cudaErrorInvalidValue);
  FAILS(cudaStreamCreate(nullptr), cudaErrorInvalidValue);
  FAILS(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle);
}

void events() {
  const Gate gate;
  const auto first = new_stream(), second = new_stream();
  const auto start = new_event(), stop = new_event(), untimed = new_event(cudaEventDisableTiming);
  int* cell = device_cells();
  float ms = -1;
  OK(cudaEventQuery(start));
  OK(cudaEventSynchronize(start));
  FAILS(cudaEventElapsedTime(&ms, start, stop), cudaErrorInvalidResourceHandle);
  OK(cudaEventRecord(start, first));
  gate.hold(first);
  store<<<1, 1, 0, first>>>(cell, 5);
  OK(cudaEventRecord(stop, first));
  OK(cudaEventRecord(untimed, first));
  OK(cudaStreamWaitEvent(second, untimed));
  add<<<1, 1, 0, second>>>(cell, 2);
  EXPECT_EQ(cudaEventQuery(stop), cudaErrorNotReady);
  EXPECT_EQ(cudaEventElapsedTime(&ms, start, stop), cudaErrorNotReady);
  OK(cudaGetLastError());
  gate.open();
  OK(cudaEventSynchronize(stop));
  OK(cudaEventElapsedTime(&ms, start, stop));
  EXPECT(ms > 0);
  EXPECT_EQ(value_of(cell), 7);
  FAILS(cudaEventElapsedTime(&ms, start, untimed), cudaErrorInvalidResourceHandle);
  FAILS(cudaEventRecord(nullptr), cudaErrorInvalidResourceHandle);
  cudaEvent_t event;
  FAILS(cudaEventCreateWithFlags(&event, 64), cudaErrorInvalidValue);
  OK(cudaEventDestroy(start));
}

void host_functions() {
  const auto stream = new_stream();
  int *cell = device_cells(), *pinned;
  OK(cudaMallocHost(&pinned, 2 * sizeof(int)));
  store<<<1, 1, 0, stream>>>(cell, 20);
  OK(cudaMemcpyAsync(pinned, cell, sizeof(int), cudaMemcpyDefault, stream));
  OK(cudaLaunchHostFunc(
      stream, [](void* data) { *static_cast<int*>(data) *= 2; }, pinned));
  const auto callback = [](cudaStream_t, cudaError_t status, void* data) {
    void* memory;
    static_cast<int*>(data)[0] += status == cudaSuccess;
    static_cast<int*>(data)[1] = cudaMalloc(&memory, 4);
  };
  OK(cudaStreamAddCallback(stream, callback, pinned, 0));
  OK(cudaMemcpyAsync(cell, pinned, sizeof(int), cudaMemcpyDefault, stream));
  EXPECT_EQ(value_of(cell), 41);
  EXPECT_EQ(pinned[1], cudaErrorNotPermitted);
}

void last_error() {
  EXPECT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  OK(cudaGetLastError());
  OK(std::strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation"));
  OK(std::strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
  OK(std::strcmp(cudaGetErrorString(static_cast<cudaError_t>(998)), "unrecognized error code"));
}

void ranges() {
  int* cell = device_cells();
  nvtxRangePushA("outer");
  const auto id = nvtxRangeStartA("inner");
  store<<<1, 1>>>(cell, 1);
  nvtxRangeEnd(id);
  EXPECT_EQ(value_of(cell), 1);
  nvtxRangePop();
}

// Passes only if built with --default-stream per-thread.
void per_thread_default() {
  const Gate gate;
  int *cell = device_cells(), value = 0;
  gate.hold(new_stream(cudaStreamDefault));
  store<<<1, 1>>>(cell, 3);
  OK(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDefault));
  EXPECT_EQ(value, 3);
  OK(cudaStreamQuery(nullptr));
  EXPECT_EQ(cudaStreamQuery(cudaStreamLegacy), cudaErrorNotReady);
  gate.open();
  OK(cudaDeviceSynchronize());
  OK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  FAILS(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDefault),
        cudaErrorStreamCaptureUnsupported);
}

void unfinished_at_exit() { store<<<1, 1>>>(device_cells(), 1); }

int main(int argc, char** argv) {
  return run_scenarios(argc, argv,
                       {{"legacy_stream", legacy_stream},
                        {"idle_blocking_stream", idle_blocking_stream},
                        {"stream_properties", stream_properties},
                        {"events", events},
                        {"host_functions", host_functions},
                        {"last_error", last_error},
                        {"ranges", ranges},
                        {"per_thread_default", per_thread_default},
                        {"unfinished_at_exit", unfinished_at_exit}});
}
