// Several cases in one program, which saves builds. `PROGRAM NAME [fixed]` runs one of them. With
// no argument it runs them all, faulty and then fixed, each in an NVTX range of that name.
#pragma once

#include <nvtx3/nvToolsExt.h>

#include "case.cuh"

struct Scenario {
  const char* name;
  int (*faulty)();
  int (*fixed)();
};

inline Scenario scenarios[32];
inline int scenario_count = 0;

inline bool add_scenario(Scenario scenario) {
  scenarios[scenario_count++] = scenario;
  return true;
}

// A mistake and its cure. The body sees the constant `fixed`.
#define CASE(name)                                                          \
  template <bool fixed>                                                     \
  int name();                                                               \
  const bool name##_added = add_scenario({#name, name<false>, name<true>}); \
  template <bool fixed>                                                     \
  int name()

// A program that must raise no error and no warning.
#define CORRECT(name)                                             \
  int name();                                                     \
  const bool name##_added = add_scenario({#name, name, nullptr}); \
  int name()

constexpr size_t kMiB = 1 << 20;

// Takes `ns`, and then updates the start of `data`.
__global__ void work(int* data, unsigned long long ns) {
  wait_for(ns);
  data[threadIdx.x] += 1;
}

template <int count>
struct Streams {
  explicit Streams(unsigned flags = cudaStreamNonBlocking) {
    for (auto& stream : all) stream = make_stream(flags);
  }
  ~Streams() {
    for (auto& stream : all) cudaStreamDestroy(stream);
  }
  cudaStream_t operator[](int index) const { return all[index]; }

  cudaStream_t all[count];
};

inline int* device_ints(size_t bytes) {
  int* data;
  cudaMalloc(&data, bytes);
  return data;
}

inline int* pinned_ints(size_t bytes) {
  int* data;
  cudaMallocHost(&data, bytes);
  return data;
}

inline cudaEvent_t make_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event;
  cudaEventCreateWithFlags(&event, flags);
  return event;
}

inline int run_in_range(const char* name, const char* suffix, int (*body)()) {
  char label[100];
  std::snprintf(label, sizeof label, "%s%s", name, suffix);
  std::printf("scenario %s\n", label);
  nvtxRangePushA(label);
  const int status = body();
  nvtxRangePop();
  return status;
}

int main(int argc, char** argv) {
  int status = 0;
  for (int i = 0; i < scenario_count; ++i) {
    const Scenario& scenario = scenarios[i];
    if (argc == 1) {
      status |= run_in_range(scenario.name, "", scenario.faulty);
      if (scenario.fixed) status |= run_in_range(scenario.name, " fixed", scenario.fixed);
    } else if (std::strcmp(argv[1], scenario.name) == 0) {
      return wants_fix(argc - 1, argv + 1) ? scenario.fixed() : scenario.faulty();
    }
  }
  return argc == 1 ? status : 2;
}
