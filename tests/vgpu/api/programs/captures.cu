#include "graphs.cuh"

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

void unsafe_in_capture() {
  const auto stream = new_stream(), other = new_stream();
  const auto graph = captured(stream, [] {});
  int *cells = device_cells(2), *pooled;
  unsigned flags;
  cudaGraphExec_t executable;
  OK(cudaMallocAsync(&pooled, sizeof(int), other));
  const auto expect_forbidden = [&](auto call) {
    OK(cudaStreamBeginCapture(stream, kGlobal));
    FAILS(call(), cudaErrorStreamCaptureUnsupported);
    expect_invalidated(stream);
  };
  expect_forbidden([&] { return cudaGraphInstantiate(&executable, graph); });
  expect_forbidden([&] { return cudaFreeAsync(pooled, other); });
  expect_forbidden([&] { return cudaDeviceSetLimit(cudaLimitStackSize, 2048); });
  expect_forbidden([&] { return cudaMemcpyPeerAsync(cells, 0, cells + 1, 0, 4, stream); });
  expect_forbidden([&] { return cudaStreamGetFlags(stream, &flags); });

  OK(cudaStreamBeginCapture(stream, kGlobal));
  OK(cudaMalloc(&pooled, 0));
  OK(cudaStreamDestroy(stream));
  OK(cudaDeviceSynchronize());
}

int main(int argc, char** argv) {
  return run_scenarios(argc, argv,
                       {{"fork_and_join", fork_and_join},
                        {"unjoined_fork", unjoined_fork},
                        {"forbidden_in_capture", forbidden_in_capture},
                        {"unsafe_in_capture", unsafe_in_capture}});
}
