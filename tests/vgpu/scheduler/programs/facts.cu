// Experiments in concurrency. Prints "NAME MICROSECONDS" for each one of a group.
//
//   facts copies|launches|pipelines|calls|carveouts|queues|placement|contexts SAMPLES
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "timing.cuh"

namespace {

constexpr int kLarge = 64 * kMiB;
constexpr int kSms = 132;
constexpr int kFullGrid = 2 * kSms;  // Of 1,024 threads.
int samples = 1;

__global__ void nothing() {}
__global__ void hold_too(int microseconds) { hold_for(microseconds); }

template <class Sample, class... Values>
void report(Sample sample, const char* name, Values... values) {
  const double us = median_of(samples, sample);
  std::printf(name, values..., 0);
  std::printf(" %.2f\n", us);
}

template <class Issue, class... Values>
void time(Issue issue, const char* name, Values... values) {
  report([&] { return elapsed_us(issue); }, name, values...);
}

std::vector<cudaStream_t> make_streams(int count) {
  std::vector<cudaStream_t> streams(count);
  for (auto& stream : streams) cudaStreamCreate(&stream);
  return streams;
}

void copy(void* to, const void* from, size_t bytes, cudaStream_t stream) {
  cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
}

// Between two events, which a gate holds back until all has been issued.
template <class Issue>
double between_events_us(cudaStream_t stream, int gate_us, Issue issue) {
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end);
  if (gate_us > 0) hold<<<1, 1, 0, stream>>>(gate_us);
  cudaEventRecord(start, stream);
  issue();
  cudaEventRecord(end, stream);
  cudaEventSynchronize(end);
  float ms = 0;
  cudaEventElapsedTime(&ms, start, end);
  return 1000 * ms;
}

void copies() {
  const auto s = make_streams(2);
  char *host = pinned(2 * kLarge), *device = on_device(2 * kLarge);
  std::vector<char> pageable(kLarge);
  const auto up = [&] { copy(device, host, kLarge, s[0]); };
  const auto down = [&] { copy(host + kLarge, device + kLarge, kLarge, s[1]); };
  time(up, "pinned_up");
  time(down, "pinned_down");
  time([&] { up(), down(); }, "pinned_both");
  time([&] { copy(device, pageable.data(), kLarge, s[0]); }, "pageable_up");
  time([&] { copy(pageable.data(), device, kLarge, s[0]); }, "pageable_down");
  for (const int kib : {4, 64, 1024, 8192}) {
    const int count = kib < 1024 ? 200 : 20;
    const auto each_us = [&](char* to, char* from) {
      return between_events_us(s[0], 1000,
                               [&] {
                                 for (int i = 0; i < count; ++i) copy(to, from, kib * kKiB, s[0]);
                               }) /
             count;
    };
    report([&] { return each_us(device, host); }, "each_up_%dk", kib);
    report([&] { return each_us(host, device); }, "each_down_%dk", kib);
  }
}

void launches() {
  const auto stream = make_streams(1)[0];
  const auto thousand = [&] {
    for (int i = 0; i < 1000; ++i) nothing<<<1, 1, 0, stream>>>();
  };
  time([&] { nothing<<<1, 1, 0, stream>>>(); }, "one_launch");
  time(thousand, "thousand_launches");
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  thousand();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  time([&] { cudaGraphLaunch(executable, stream); }, "thousand_in_graph");
  const auto short_kernel = [&] { hold<<<1, 32, 0, stream>>>(9); };
  report([&] { return between_events_us(stream, 0, short_kernel); }, "short_kernel_by_events");
  report([&] { return between_events_us(stream, 100, short_kernel); }, "short_kernel_gated");
}

void pipelines() {
  const auto s = make_streams(8);
  char *host = pinned(kLarge), *device = on_device(kLarge);
  std::vector<char> pageable(kLarge);
  const auto run = [&](char* memory, bool upload, int kernel_us, int chunks) {
    for (int i = 0, bytes = kLarge / chunks; i < chunks; ++i) {
      if (upload) copy(device + i * bytes, memory + i * bytes, bytes, s[i % 8]);
      hold<<<kFullGrid, 1024, 0, s[i % 8]>>>(kernel_us / chunks);
      copy(memory + i * bytes, device + i * bytes, bytes, s[i % 8]);
    }
  };
  for (const int us : {101, 369, 967, 1952}) {
    for (const int chunks : {1, 4}) {
      time([&] { run(host, false, us, chunks); }, "two_stages_%d_in_%d", us, chunks);
    }
  }
  for (const int chunks : {1, 4, 8, 16, 32, 64}) {
    time([&] { run(host, true, 1227, chunks); }, "three_stages_in_%d", chunks);
  }
  time([&] { run(pageable.data(), true, 1227, 8); }, "three_stages_pageable");
}

void spin_for_5_ms(void*) {
  for (const double start = host_us(); host_us() - start < 5000;) {
  }
}

void calls() {
  const auto s = make_streams(2);
  char *host = pinned(kMiB), *device = on_device(8 * kMiB), *spare = nullptr;
  std::vector<char> pageable(8 * kMiB);
  cudaEvent_t event;
  cudaEventCreate(&event);
  const auto between = [&](const char* name, auto call) {
    time(
        [&] {
          hold<<<1, 32, 0, s[0]>>>(10'000);
          call();
          hold<<<1, 32, 0, s[1]>>>(10'000);
        },
        "between_%s", name);
  };
  between("legacy_launch", [&] { nothing<<<1, 1>>>(); });
  between("legacy_record", [&] { cudaEventRecord(event); });
  between("legacy_set", [&] { cudaMemset(device, 0, kKiB); });
  between("blocking_copy", [&] { cudaMemcpy(host, device, kKiB, cudaMemcpyDefault); });
  between("free", [&] { cudaFree(on_device(kKiB)); });
  between("free_host", [&] { cudaFreeHost(pinned(kKiB)); });
  between("pageable_down", [&] { copy(pageable.data(), device, kKiB, s[0]); });
  between("pageable_up_small", [&] { copy(device, pageable.data(), kKiB, s[0]); });
  between("pageable_up_large", [&] { copy(device, pageable.data(), 8 * kMiB, s[0]); });
  between("allocate", [&] { on_device(kLarge); });
  between("pin", [&] { pinned(4 * kMiB); });
  between("pool", [&] { cudaMallocAsync(&spare, kKiB, s[0]), cudaFreeAsync(spare, s[0]); });
  between("query", [&] { cudaStreamQuery(nullptr); });
  between("pinned_copy", [&] { copy(host, device, kMiB, s[0]); });
  time(
      [&] {
        for (const auto stream : s) cudaLaunchHostFunc(stream, spin_for_5_ms, nullptr);
      },
      "two_host_functions");
}

void carveouts() {
  struct Pair {
    int a_kib, a_percent, b_kib, b_percent, threads = 256;
  };
  constexpr Pair kPairs[] = {
      {0, -1, 32, -1},    {0, -1, 1, -1},        {0, -1, 4, -1},    {0, -1, 8, -1},
      {0, -1, 8, -1, 32}, {0, -1, 32, -1, 1024}, {8, -1, 16, -1},   {0, 0, 32, -1},
      {0, 50, 32, -1},    {0, 100, 32, -1},      {0, 50, 32, 50},   {0, 25, 32, 25},
      {0, 25, 32, 50},    {0, 100, 32, 50},      {0, -1, 32, 25},   {0, 0, 0, 100},
      {0, -1, 0, 100},    {0, 0, 32, 0},         {120, -1, 120, -1}};
  const auto s = make_streams(2);
  for (const auto& pair : kPairs) {
    for (const auto kernel : {hold, hold_too}) {
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 120 * kKiB);
      cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                           kernel == hold ? pair.a_percent : pair.b_percent);
    }
    const auto a = [&] { hold<<<kSms, pair.threads, pair.a_kib * kKiB, s[0]>>>(2000); };
    const auto b = [&] { hold_too<<<kSms, pair.threads, pair.b_kib * kKiB, s[1]>>>(2000); };
    const char* name = "carveout_%dk@%d_then_%dk@%d_of_%d";
    time([&] { a(), b(); }, name, pair.a_kib, pair.a_percent, pair.b_kib, pair.b_percent,
         pair.threads);
    time([&] { b(), a(); }, name, pair.b_kib, pair.b_percent, pair.a_kib, pair.a_percent,
         pair.threads);
  }
}

void queues() {
  const auto s = make_streams(160);
  const char* connections = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  const auto run = [&](int streams, int each) {
    time(
        [&] {
          for (int i = 0; i < streams * each; ++i) hold<<<1, 32, 0, s[i / each]>>>(2000);
        },
        "streams_%d_of_%d_in_%s_queues", streams, each, connections ? connections : "8");
  };
  for (const int streams : {8, 16, 32, 64, 128}) run(streams, 2);
  for (const int streams : {8, 128, 160}) run(streams, 1);
}

// How long a 20 us kernel takes to finish, if issued 0.2 ms into four full waves of 1 ms.
double urgent_us(cudaStream_t bulk, cudaStream_t urgent, int bulk_sms = kSms) {
  cudaDeviceSynchronize();
  const double start = host_us();
  hold<<<4 * 2 * bulk_sms, 1024, 0, bulk>>>(1000);
  double issued = start;
  while (issued - start < 200) issued = host_us();
  hold<<<1, 1024, 0, urgent>>>(20);
  cudaStreamSynchronize(urgent);
  const double us = host_us() - issued;
  cudaStreamSynchronize(bulk);
  return us;
}

void placement() {
  const auto s = make_streams(4);
  const auto grid = [&](int stream, int blocks, int threads, int us = 2000) {
    hold<<<blocks, threads, 0, s[stream]>>>(us);
  };
  time([&] { grid(0, kFullGrid, 1024), grid(1, kFullGrid, 1024); }, "two_full_grids");
  time([&] { grid(0, 105, 768), grid(1, 27, 1024), grid(2, 105, 256); }, "three_grids");
  for (const char* order : {"ssbb", "sbsb", "bsbs", "bbss"}) {
    time(
        [&] {
          for (int i = 0; i < 4; ++i) {
            order[i] == 's' ? grid(i, 8, 1024) : grid(i, 20 * kFullGrid, 1024, 50);
          }
        },
        "small_and_big_%s", order);
  }
  cudaStream_t high;
  cudaStreamCreateWithPriority(&high, cudaStreamNonBlocking, -5);
  report([&] { return urgent_us(s[0], s[1]); }, "urgent_plain");
  report([&] { return urgent_us(s[0], high); }, "urgent_by_priority");
}

cudaStream_t green_stream(CUdevResource sms) {
  CUdevResourceDesc description;
  CUgreenCtx context;
  CUstream stream;
  cuDevResourceGenerateDesc(&description, &sms, 1);
  cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0);
  return stream;
}

void contexts() {
  CUdevResource all, eight, rest;
  unsigned groups = 1;
  cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM);
  cuDevSmResourceSplitByCount(&eight, &groups, &all, &rest, 0, 8);
  const auto urgent = green_stream(eight), bulk = green_stream(rest), primary = make_streams(1)[0];
  report([&] { return urgent_us(bulk, urgent, rest.sm.smCount); }, "urgent_partitioned");
  report([&] { return urgent_us(primary, urgent); }, "urgent_beside_primary");

  CUcontext second;
#if CUDA_VERSION >= 13000
  cuCtxCreate(&second, nullptr, 0, 0);
#else
  cuCtxCreate(&second, 0, 0);
#endif
  preload(hold);
  cuCtxPopCurrent(nullptr);
  time(
      [&] {
        hold<<<1, 32>>>(20'000);
        cuCtxPushCurrent(second);
        hold<<<1, 32>>>(20'000);
        cudaDeviceSynchronize();
        cuCtxPopCurrent(nullptr);
      },
      "two_contexts");
}

}  // namespace

int main(int argc, char** argv) {
  const std::pair<std::string_view, void (*)()> groups[] = {
      {"copies", copies},       {"launches", launches},   {"pipelines", pipelines},
      {"calls", calls},         {"carveouts", carveouts}, {"queues", queues},
      {"placement", placement}, {"contexts", contexts}};
  if (argc != 3) return std::puts("usage: facts GROUP SAMPLES"), 2;
  samples = std::atoi(argv[2]);
  preload(hold, hold_too, nothing);
  for (const auto& [name, run] : groups) {
    if (name == argv[1]) run();
  }
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
