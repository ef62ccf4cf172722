#include <labkit/harness.cuh>
#include <labkit/probe.cuh>

#include "lab.cuh"
#include "reference.hpp"
#include "sm_map.hpp"

using labkit::Nanoseconds;

namespace {

constexpr Nanoseconds kServiceTime = 2 * labkit::kMillisecond;
constexpr Nanoseconds kWaveTime = labkit::kMillisecond;
constexpr Nanoseconds kUrgentTime = 20 * labkit::kMicrosecond;
constexpr double kUrgentDelayMs = 0.2;
constexpr int kMostBlocks = 8192;  // The map leaves out a grid that has more.

__device__ labkit::BlockRecord records[std::size(kRoleNames)][kMostBlocks];

__device__ void serve(Role role, const Task& task, Nanoseconds duration) {
  const labkit::BlockProbe probe(gridDim.x * gridDim.y * gridDim.z <= kMostBlocks ? records[role]
                                                                                  : nullptr);
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < task.items) task.output[i] = scramble(role, task.input[i]);
  labkit::wait_until(probe.start() + duration);
}

__global__ void bulk_kernel(Task task) { serve(kBulk, task, kWaveTime); }
__global__ void urgent_kernel(Task task) { serve(kUrgent, task, kUrgentTime); }

labkit::BlockRecord* records_on_device() {
  void* address;
  CUDA_CHECK(cudaGetSymbolAddress(&address, records));
  return static_cast<labkit::BlockRecord*>(address);
}

void forget_records() { CUDA_CHECK(cudaMemset(records_on_device(), 0xff, sizeof records)); }

// Of the last run, which is the exercise's.
void report_map(labkit::Harness& harness, std::initializer_list<Role> roles) {
  std::vector<MapRow> rows;
  for (const Role role : roles) {
    std::vector<labkit::BlockRecord> blocks(kMostBlocks);
    CUDA_CHECK(cudaMemcpy(blocks.data(), records_on_device() + role * kMostBlocks,
                          sizeof records[role], cudaMemcpyDeviceToHost));
    rows.push_back({kRoleNames[role], blocks_by_sm(blocks, labkit::sm_count())});
    harness.write(rows.back().kernel + "-map", rows.back().blocks.data(),
                  rows.back().blocks.size());
  }
  if (harness.standalone()) std::fputs(draw_sm_map(rows).c_str(), stdout);
}

// A task with an output and a stream of its own.
class OwnedTask {
 public:
  OwnedTask(labkit::Harness& harness, Role role, int items, int sms, const unsigned* input)
      : output_(items), task_{items, sms, input, output_, stream_} {
    harness.output(kRoleNames[role], output_.get(), items, [&harness, role](size_t i) {
      return scramble(role, labkit::random_bits(harness.seed(), i));
    });
  }

  operator Task() const { return task_; }

 private:
  labkit::Buffer<unsigned> output_;
  labkit::Stream stream_;
  Task task_;
};

// The SMs that are left beside a green context of at least `least_sms`; none if there is no such
// split.
CUdevResource rest_beside(int least_sms) {
  CUdevResource all, few, rest{};
  unsigned groups = 1;
  const bool splits =
      cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS &&
      cuDevSmResourceSplitByCount(&few, &groups, &all, &rest, 0, least_sms) == CUDA_SUCCESS;
  return splits && groups == 1 ? rest : CUdevResource{};
}

// Whether at least half of the GPU is left. If not, the part must return at once.
bool leaves_enough(labkit::Harness& harness, const CUdevResource& rest) {
  if (2 * static_cast<int>(rest.sm.smCount) >= labkit::sm_count()) return true;
  harness.unavailable("a green context cannot set aside just a few of this GPU's SMs");
  return false;
}

void shapes(labkit::Harness& harness) {
  const int sms = labkit::sm_count();
  if (sms < 2) return harness.unavailable("this GPU has only one SM");
  const int most = major_sms(sms);
  labkit::Buffer<unsigned> input(sms * kMinorItemsPerSm);
  const OwnedTask major{harness, kMajor, most * kMajorItemsPerSm, most, input};
  const OwnedTask minor{harness, kMinor, (sms - most) * kMinorItemsPerSm, sms - most, input};
  const OwnedTask filler{harness, kFiller, most * kFillerItemsPerSm, most, input};
  const Job job{major, minor, filler};
  harness.number("sms_left", rest_beside(1).sm.smCount);

  // Blocks of different sizes would want different carveouts, which is another lab's lesson.
  for (const auto kernel : {major_kernel, minor_kernel, filler_kernel}) {
    CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
  }
  const auto launch = [](void (*kernel)(Task), const Task& task) {
    kernel<<<labkit::blocks_for(task.items, 256), 256>>>(task);
  };
  const auto one_alone = [&] { launch(major_kernel, job.major); };
  const auto in_turn = [&] {
    one_alone();
    launch(minor_kernel, job.minor);
    launch(filler_kernel, job.filler);
  };
  harness.random_input(input);
  harness.measure({{"baseline", in_turn},
                   {"bound", one_alone},
                   {"learner", [&] { launch_all(job); }, forget_records}});
  report_map(harness, {kMajor, kMinor, kFiller});
}

void urgent(labkit::Harness& harness) {
  const int sms = labkit::sm_count();
  labkit::Buffer<unsigned> input(kWaves * sms * labkit::threads_per_sm());
  const CUdevResource rest = rest_beside(1);
  if (!leaves_enough(harness, rest)) return;
  harness.number("sms_left", rest.sm.smCount);
  const OwnedTask bulk{harness, kBulk, static_cast<int>(input.size()), sms, input};
  const OwnedTask urgent{harness, kUrgent, kBulkThreads, 1, input};

  int lowest, highest;
  CUDA_CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  labkit::Stream busy, ordinary, favoured(cudaStreamDefault, highest);
  const Streams learners = make_streams();

  std::vector<labkit::Phase> phases;
  std::vector<double> latencies_ms[4];
  const auto add_phase = [&](const char* name, Streams streams, bool with_bulk) {
    const auto run = [=, &input, &bulk, &urgent, &latencies = latencies_ms[phases.size()]] {
      const int blocks = input.size() / kBulkThreads;
      if (with_bulk) bulk_kernel<<<blocks, kBulkThreads, 0, streams.bulk>>>(bulk);
      labkit::spin_until(labkit::host_ms() + kUrgentDelayMs);
      const double asked = labkit::host_ms();
      urgent_kernel<<<1, kBulkThreads, 0, streams.urgent>>>(urgent);
      CUDA_CHECK(cudaStreamSynchronize(streams.urgent));
      latencies.push_back(labkit::host_ms() - asked);
    };
    phases.push_back({name, run, forget_records});
  };
  add_phase("baseline", {busy, ordinary}, true);
  add_phase("priority", {busy, favoured}, true);
  add_phase("bound", {busy, ordinary}, false);
  add_phase("learner", learners, true);

  harness.random_input(input);
  harness.measure(phases);
  for (size_t i = 0; i < phases.size(); ++i) {
    latencies_ms[i].erase(latencies_ms[i].begin());  // The warm-up.
    std::printf("  %-10s %8.3f ms until the urgent kernel was done\n", phases[i].name,
                labkit::summarize(latencies_ms[i]).median_ms);
  }
  report_map(harness, {kBulk, kUrgent});
}

// What `render` and `look_up` know and the exercise does not, so that only they can do the work.
struct ServiceState {
  std::uint32_t seed;
  int tiles;
  unsigned* picture;
  Nanoseconds look_up_time;
};
__constant__ ServiceState state;
// The last tile that `render` was asked for beyond the picture, or 0.
__device__ int tile_too_far;

static_assert(kServiceThreads == kBulkThreads);

int blocks_per_sm() { return labkit::threads_per_sm() / kServiceThreads; }

Service service_of(int request_sms, double look_up_ms, double deadline_ms) {
  return {.tiles = kBulkWaves * labkit::sm_count() * blocks_per_sm(),
          .tile_ms = static_cast<double>(kWaveTime) / labkit::kMillisecond,
          .request_blocks = request_sms * blocks_per_sm(),
          .look_up_ms = look_up_ms,
          .deadline_ms = deadline_ms,
          .blocks_per_sm = blocks_per_sm()};
}

// From the start of the bulk work. The first comes early in a wave, when room is furthest off.
double arrival_ms(std::uint32_t seed, int request) {
  return 0.15 + 2.5 * request + 0.1 * labkit::random_float(seed, request);
}

// Times the exercise's service beside `bound`, which gets a request's arrays to use.
void run_service(labkit::Harness& harness, const Service& service,
                 const std::function<void(const Request&)>& bound) {
  const int words = kRequests * service.request_blocks;
  const labkit::Buffer<unsigned> picture(service.tiles);
  const labkit::Buffer<unsigned> queries(words, labkit::Memory::pinned);
  const labkit::Buffer<unsigned> replies(words, labkit::Memory::pinned);
  std::vector<unsigned> replies_on_return(words);
  harness.inputs([&](std::uint32_t seed) {
    labkit::fill_random(queries, words, seed);
    const ServiceState given{seed, service.tiles, picture,
                             static_cast<Nanoseconds>(service.look_up_ms * labkit::kMillisecond)};
    CUDA_CHECK(cudaMemcpyToSymbol(state, &given, sizeof given));
  });
  harness.output("tiles", picture.get(), service.tiles,
                 [&](size_t tile) { return rendered(harness.seed(), tile); });
  harness.output("replies", replies_on_return.data(), words, [&](size_t i) {
    return looked_up(harness.seed(), labkit::random_bits(harness.seed(), i));
  });

  std::vector<double> slowest_ms;
  const auto serve_requests = [&] {
    nvtxRangePushA("start_bulk");
    const double start = labkit::host_ms();
    start_bulk();
    nvtxRangePop();
    double slowest = 0;
    for (int request = 0; request < kRequests; ++request) {
      const int first = request * service.request_blocks;
      const double arrival = start + arrival_ms(harness.seed(), request);
      labkit::spin_until(arrival);
      answer({queries + first, replies + first});
      slowest = std::max(slowest, labkit::host_ms() - arrival);
      std::copy_n(replies + first, service.request_blocks, &replies_on_return[first]);
    }
    slowest_ms.push_back(slowest);
  };
  // No request comes until the bulk work has had time to finish, even on half of the SMs. They do
  // come then, so that an exercise whose tiles wait for one is not left waiting for ever.
  const auto serve_late_requests = [&] {
    start_bulk();
    labkit::spin_until(labkit::host_ms() + kQuietSpans * kBulkWaves * service.tile_ms);
    for (int first = 0; first < words; first += service.request_blocks) {
      answer({queries + first, replies + first});
    }
  };
  const auto forget_replies = [&] { std::fill_n(replies.get(), words, 0U); };
  const auto run_bound = [&] { bound({queries, replies}); };

  nvtxRangePushA("open to close");
  open_service(service);
  harness.measure({{"bound", run_bound},
                   {"quiet", serve_late_requests},
                   {"learner", serve_requests, forget_replies}});
  close_service();
  nvtxRangePop();

  int too_far = 0;
  CUDA_CHECK(cudaMemcpyFromSymbol(&too_far, tile_too_far, sizeof too_far));
  harness.number("tile_too_far", too_far);
  harness.verdict("range", too_far == 0, "`render` must stay within the picture");

  slowest_ms.erase(slowest_ms.begin());  // The warm-up.
  harness.write("slowest_ms", slowest_ms.data(), slowest_ms.size());
  harness.number("deadline_ms", service.deadline_ms);
  harness.number("request_blocks", service.request_blocks);
  std::printf("  the slowest reply took %.3f ms, and the deadline is %.3f ms\n",
              labkit::summarize(slowest_ms).median_ms, service.deadline_ms);
}

bool service_attempted(labkit::Harness& harness) {
  return harness.attempted(open_service, start_bulk, answer, close_service);
}

// A request fills the GPU, and has time to wait for a tile. The bound leaves no SM idle.
void loose_deadline(labkit::Harness& harness) {
  if (!service_attempted(harness)) return;
  const Service service = service_of(labkit::sm_count(), 0.5, 1.9);
  run_service(harness, service, [&](const Request& request) {
    render<<<service.tiles, kServiceThreads>>>(0, service.tiles);
    for (int i = 0; i < kRequests; ++i) {
      look_up<<<service.request_blocks, kServiceThreads>>>(request.query, request.reply);
    }
  });
}

// A request has time for two waves, and none to wait for a tile. The bound is the bulk work alone,
// on what is left beside the fewest SMs that hold a wave.
void tight_deadline(labkit::Harness& harness) {
  if (!service_attempted(harness)) return;
  const int needed_sms = std::max(1, labkit::sm_count() / 5);
  CUdevResource rest = rest_beside(needed_sms);
  if (!leaves_enough(harness, rest)) return;
  CUdevResourceDesc description;
  CUgreenCtx context;
  CUstream stream;
  CUDA_CHECK(cuDevResourceGenerateDesc(&description, &rest, 1));
  CUDA_CHECK(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CUDA_CHECK(cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0));

  const Service service = service_of(2 * needed_sms, 0.25, 0.7);
  run_service(harness, service, [&](const Request&) {
    render<<<service.tiles, kServiceThreads, 0, stream>>>(0, service.tiles);
  });
  CUDA_CHECK(cuStreamDestroy(stream));
  CUDA_CHECK(cuGreenCtxDestroy(context));
}

}  // namespace

// One thread watches the clock, and the rest hold their places at the barrier. An SM full of
// spinning warps would be slow to serve a new block.
__global__ void render(int first, int count) {
  if (threadIdx.x == 0) {
    Nanoseconds done = labkit::now();
    for (int i = blockIdx.x; i < count; i += gridDim.x) {
      const int tile = first + i;
      if (tile < state.tiles) {
        state.picture[tile] = rendered(state.seed, tile);
      } else {
        atomicMax(&tile_too_far, tile);
      }
      done += kWaveTime;
      labkit::wait_until(done);
    }
  }
  __syncthreads();
}

__global__ void look_up(const unsigned* query, unsigned* reply) {
  if (threadIdx.x == 0) {
    const Nanoseconds done = labkit::now() + state.look_up_time;
    reply[blockIdx.x] = looked_up(state.seed, query[blockIdx.x]);
    labkit::wait_until(done);
  }
  __syncthreads();
}

__global__ void major_kernel(Task task) { serve(kMajor, task, kServiceTime); }
__global__ void minor_kernel(Task task) { serve(kMinor, task, kServiceTime); }
__global__ void filler_kernel(Task task) { serve(kFiller, task, kServiceTime); }

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"shapes", shapes},
                            {"urgent", urgent},
                            {"loose-deadline", loose_deadline},
                            {"tight-deadline", tight_deadline}});
}
