#include "scenario.cuh"

constexpr auto kGlobal = cudaStreamCaptureModeGlobal;

cudaGraph_t end_capture(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph));
  return executable;
}

size_t node_count(cudaGraph_t graph) {
  size_t count = 0;
  OK(cudaGraphGetNodes(graph, nullptr, &count));
  return count;
}

cudaStreamCaptureStatus status_of(cudaStream_t stream) {
  auto status = cudaStreamCaptureStatusNone;
  OK(cudaStreamIsCapturing(stream, &status));
  return status;
}

void follow(cudaStream_t follower, cudaStream_t leader) {
  const auto event = new_event(cudaEventDisableTiming);
  OK(cudaEventRecord(event, leader));
  OK(cudaStreamWaitEvent(follower, event));
  OK(cudaEventDestroy(event));
}

void expect_invalidated(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(status_of(stream), cudaStreamCaptureStatusInvalidated);
  FAILS(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
  EXPECT(graph == nullptr);
  EXPECT_EQ(status_of(stream), cudaStreamCaptureStatusNone);
}

void fork_and_join() {
  const auto origin = new_stream(), side = new_stream(), outside = new_stream();
  int* cells = device_cells(3);
  OK(cudaStreamBeginCapture(origin, kGlobal));
  add<<<1, 1, 0, origin>>>(cells, 1);
  follow(side, origin);
  EXPECT_EQ(status_of(side), cudaStreamCaptureStatusActive);
  add<<<1, 1, 0, origin>>>(cells, 1);
  add<<<1, 1, 0, side>>>(cells + 1, 5);
  add<<<1, 1, 0, outside>>>(cells + 2, 7);
  follow(origin, side);
  add<<<1, 1, 0, origin>>>(cells + 1, 1);
  const auto graph = end_capture(origin);
  EXPECT_EQ(node_count(graph), 4);
  EXPECT_EQ(value_of(cells), 0);
  const auto executable = instantiate(graph);
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(executable, origin));
  OK(cudaGraphLaunch(executable, side));
  OK(cudaGraphExecDestroy(executable));
  EXPECT_EQ(value_of(cells), 4);
  EXPECT_EQ(value_of(cells + 1), 12);
  EXPECT_EQ(value_of(cells + 2), 7);
}

void unjoined_fork() {
  const auto origin = new_stream(), side = new_stream();
  int* cell = device_cells();
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(origin, kGlobal));
  follow(side, origin);
  add<<<1, 1, 0, side>>>(cell, 1);
  FAILS(cudaStreamEndCapture(origin, &graph), cudaErrorStreamCaptureUnjoined);
  EXPECT(graph == nullptr);
  EXPECT_EQ(status_of(origin), cudaStreamCaptureStatusNone);
  EXPECT_EQ(status_of(side), cudaStreamCaptureStatusNone);
  FAILS(cudaGraphLaunch(nullptr, origin), cudaErrorInvalidValue);
  cudaGraphExec_t executable;
  FAILS(cudaGraphInstantiate(&executable, graph), cudaErrorInvalidValue);

  OK(cudaStreamBeginCapture(origin, kGlobal));
  add<<<1, 1, 0, origin>>>(cell, 1);
  follow(side, origin);
  EXPECT_EQ(node_count(end_capture(origin)), 1);

  OK(cudaStreamBeginCapture(origin, kGlobal));
  follow(side, origin);
  FAILS(cudaStreamEndCapture(side, &graph), cudaErrorStreamCaptureUnmatched);
  expect_invalidated(origin);
}

void forbidden_in_capture() {
  const auto stream = new_stream(), blocking = new_stream(cudaStreamDefault);
  const auto event = new_event(), earlier = new_event();
  int *cell = device_cells(), *more, value;
  cudaGraph_t graph;
  FAILS(cudaStreamBeginCapture(cudaStreamLegacy, kGlobal), cudaErrorStreamCaptureUnsupported);
  FAILS(cudaStreamEndCapture(stream, &graph), cudaErrorIllegalState);

  OK(cudaStreamBeginCapture(stream, kGlobal));
  FAILS(cudaStreamBeginCapture(stream, kGlobal), cudaErrorIllegalState);
  FAILS(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
  add<<<1, 1, 0, stream>>>(cell, 1);
  EXPECT_EQ(cudaGetLastError(), cudaErrorStreamCaptureInvalidated);
  expect_invalidated(stream);

  OK(cudaStreamBeginCapture(blocking, kGlobal));
  add<<<1, 1>>>(cell, 1);
  EXPECT_EQ(cudaGetLastError(), cudaErrorStreamCaptureImplicit);
  expect_invalidated(blocking);

  OK(cudaStreamBeginCapture(stream, kGlobal));
  add<<<1, 1>>>(cell, 1);
  OK(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDefault));
  EXPECT_EQ(node_count(end_capture(stream)), 0);
  EXPECT_EQ(value, 1);

  OK(cudaStreamBeginCapture(stream, kGlobal));
  FAILS(cudaMalloc(&more, 4), cudaErrorStreamCaptureUnsupported);
  expect_invalidated(stream);

  OK(cudaStreamBeginCapture(stream, kGlobal));
  FAILS(cudaStreamSynchronize(blocking), cudaErrorStreamCaptureUnsupported);
  expect_invalidated(stream);

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  OK(cudaMalloc(&more, 4));
  FAILS(cudaDeviceSynchronize(), cudaErrorStreamCaptureUnsupported);
  expect_invalidated(stream);

  OK(cudaEventRecord(earlier, blocking));
  OK(cudaStreamBeginCapture(stream, kGlobal));
  FAILS(cudaStreamWaitEvent(stream, earlier), cudaErrorStreamCaptureIsolation);
  expect_invalidated(stream);

  OK(cudaStreamBeginCapture(stream, kGlobal));
  OK(cudaEventRecord(event, stream));
  FAILS(cudaEventSynchronize(event), cudaErrorCapturedEvent);
  expect_invalidated(stream);
  FAILS(cudaEventQuery(event), cudaErrorInvalidValue);
  FAILS(cudaStreamWaitEvent(stream, event), cudaErrorInvalidValue);
}

void built_by_hand() {
  int *cell = device_cells(), *pinned, amount = 3;
  OK(cudaMallocHost(&pinned, sizeof(int)));
  cudaGraph_t graph;
  cudaGraphNode_t set, kernel, copy, host;
  void* arguments[] = {&cell, &amount};
  const cudaMemsetParams fill{cell, 0, 100, sizeof(int), 1, 1};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(add), 1, 1, 0, arguments};
  const cudaHostNodeParams doubling{[](void* data) { *static_cast<int*>(data) *= 2; }, pinned};
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &fill));
  OK(cudaGraphAddKernelNode(&kernel, graph, &set, 1, &launch));
  OK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, pinned, cell, 4, cudaMemcpyDefault));
  OK(cudaGraphAddHostNode(&host, graph, &copy, 1, &doubling));
  amount = 4;
  const auto executable = instantiate(graph);
  const auto result = [&](cudaGraphExec_t launched) {
    OK(cudaGraphLaunch(launched, nullptr));
    OK(cudaStreamSynchronize(nullptr));
    return *pinned;
  };
  EXPECT_EQ(result(executable), 206);
  OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
  EXPECT_EQ(result(executable), 208);
  OK(cudaGraphNodeSetEnabled(executable, kernel, 0));
  EXPECT_EQ(result(executable), 200);

  cudaGraph_t outer, clone;
  cudaGraphNode_t child;
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphCreate(&outer, 0));
  OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, clone));
  EXPECT_EQ(result(instantiate(outer)), 206);
  FAILS(cudaGraphAddEmptyNode(&child, outer, &set, 1), cudaErrorInvalidValue);
}

void updates() {
  const auto stream = new_stream();
  int* cell = device_cells();
  const auto adding = [&](int amount, int launches) {
    OK(cudaStreamBeginCapture(stream, kGlobal));
    for (int i = 0; i < launches; ++i) add<<<1, 1, 0, stream>>>(cell, amount);
    return end_capture(stream);
  };
  const auto executable = instantiate(adding(1, 2));
  cudaGraphExecUpdateResultInfo info;
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphExecUpdate(executable, adding(10, 2), &info));
  FAILS(cudaGraphExecUpdate(executable, adding(100, 3), &info), cudaErrorGraphExecUpdateFailure);
  EXPECT_EQ(info.result, cudaGraphExecUpdateErrorTopologyChanged);
  OK(cudaGraphLaunch(executable, stream));
  EXPECT_EQ(value_of(cell), 22);
}

void memory_and_events() {
  const auto stream = new_stream();
  const auto start = new_event(), stop = new_event();
  int *scratch, *cell = device_cells(), pageable = 1;
  float ms = 0;
  OK(cudaStreamBeginCapture(stream, kGlobal));
  OK(cudaEventRecordWithFlags(start, stream, cudaEventRecordExternal));
  OK(cudaMallocAsync(&scratch, sizeof(int), stream));
  OK(cudaMemcpyAsync(scratch, &pageable, sizeof(int), cudaMemcpyDefault, stream));
  add<<<1, 1, 0, stream>>>(scratch, 1);
  OK(cudaMemcpyAsync(cell, scratch, sizeof(int), cudaMemcpyDefault, stream));
  OK(cudaFreeAsync(scratch, stream));
  OK(cudaEventRecordWithFlags(stop, stream, cudaEventRecordExternal));
  const auto executable = instantiate(end_capture(stream));
  for (pageable = 5; pageable < 7; ++pageable) {
    OK(cudaGraphLaunch(executable, stream));
    EXPECT_EQ(value_of(cell), pageable + 1);
  }
  OK(cudaEventElapsedTime(&ms, start, stop));
  EXPECT(ms > 0);
}

int main(int argc, char** argv) {
  return run_scenarios(argc, argv,
                       {{"fork_and_join", fork_and_join},
                        {"unjoined_fork", unjoined_fork},
                        {"forbidden_in_capture", forbidden_in_capture},
                        {"built_by_hand", built_by_hand},
                        {"updates", updates},
                        {"memory_and_events", memory_and_events}});
}
