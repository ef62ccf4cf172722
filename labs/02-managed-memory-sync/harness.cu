#include <climits>
#include <labkit/extra_case.cuh>
#include <labkit/harness.cuh>

#include "lab.cuh"
#include "paging_parts.cuh"
#include "song.hpp"

using labkit::Buffer;
using labkit::Memory;

// The exercise cannot read these, so only the given kernels can work out a result.
static __constant__ int given_push;
static __constant__ int given_steps;

namespace {

constexpr int kSteps = 240'000;
constexpr int kBlocks = kSamples / kThreads;

unsigned input_seed;
double read_ms;

__device__ void smooth_one(Signal* signal, int left, int i, int right) {
  const int mean = signal->total / kSamples;
  const int average = (signal->input[left] + signal->input[i] + signal->input[right]) / 3;
  signal->output[i] = swing(average, given_push, given_steps) - mean;
}

// Tells the kernels and the checks how many time steps a simulation has, and returns that.
int choose_steps(const labkit::Harness& harness) {
  const int steps = harness.scaled(kSteps);
  CUDA_CHECK(cudaMemcpyToSymbol(given_steps, &steps, sizeof steps));
  harness.number("steps", steps);
  return steps;
}

void set_push(unsigned seed) {
  const int push = push_of(seed);
  CUDA_CHECK(cudaMemcpyToSymbol(given_push, &push, sizeof push));
}

// Kernels reach pinned memory through the host's pointer too, so it can stand in.
Memory managed_or_pinned() {
  return labkit::managed_memory_allowed() ? Memory::managed : Memory::pinned;
}

void fill(Signal* signal, unsigned seed) {
  signal->size = kSamples;
  for (int i = 0; i < kSamples; ++i) signal->input[i] = sample(seed, i);
  set_push(seed);
}

void waits(labkit::Harness& harness) {
  const int steps = choose_steps(harness);
  Buffer<Signal> memory(1, managed_or_pinned());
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
  const int total = expected_sum(harness.seed(), steps, 0, kSamples);
  harness.inputs([&](unsigned seed) { fill(signal, seed); });
  harness.output("total", &returned, 1, [=](size_t) { return total; });
  harness.output("output", smoothed.data(), kSamples,
                 [&](size_t i) { return expected_smooth(harness.seed(), steps, total, i); });
  harness.measure({{"baseline", [&] { in_one_stream(true); }, forget_results},
                   {"bound", [&] { in_one_stream(false); }, forget_results},
                   {"learner", exercise, forget_results}});
}

void attach(labkit::Harness& harness) {
  if (!labkit::managed_memory_allowed()) return harness.unavailable("it needs managed memory");
  const int steps = choose_steps(harness);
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
  read_ms = 0.95 * labkit::time_on_host(kernel_alone, {.warm_ups = 1, .samples = 1}).median_ms;

  // The first call gets other signals than the rest, so that attaching only once does not pass.
  const Buffer<Signal> first(1, Memory::managed), second(1, Memory::managed);
  fill(first, harness.seed());
  sum_and_read(first, second);
  labkit::wait_for_device();

  harness.inputs([&](unsigned seed) { fill(current, input_seed = seed); });
  harness.output("sums", current.get()->partial_sums, kBlocks, [&](size_t i) {
    return expected_sum(harness.seed(), steps, i * kThreads, kThreads);
  });
  harness.output("next", next.get()->input, kSamples,
                 [&](size_t i) { return next_sample(harness.seed(), i); });
  const auto exercise = [&] { sum_and_read(current, next); };
  harness.measure({{"baseline", in_turn}, {"bound", kernel_alone}, {"learner", exercise}});
}

// Returns the number of tracks.
int write_song(Track* tracks, const Song& song, unsigned seed, int steps) {
  int count = 0;
  for (const TrackPlan& plan : song) {
    Track& track = tracks[count];
    track = {.source_count = static_cast<int>(plan.sources.size()),
             .steps = plan.length * (steps / 2)};
    std::ranges::copy(plan.sources, track.sources);
    for (int i = 0; i < kThreads; ++i) track.samples[i] = sample(seed, count * kThreads + i);
    ++count;
  }
  return count;
}

void try_other_songs(labkit::Harness& harness, Track* tracks) {
  const std::vector<int> expected = expected_other_songs(harness.seed());
  std::vector<int> rendered(expected.size());
  const auto render_each = [&] {
    int* next = rendered.data();
    for (const Song& song : other_songs()) {
      const int count = write_song(tracks, song, harness.seed(), kFewSteps);
      nvtxRangePushA("another shape");
      render_all(tracks, count);
      for (int i = 0; i < count; ++i) next = std::ranges::copy(tracks[i].samples, next).out;
      labkit::wait_for_device();
      nvtxRangePop();
    }
  };
  labkit::try_extra_case(harness, "songs_of_other_shapes", render_each, rendered.data(),
                         rendered.size(), [&](size_t i) { return expected[i]; });
}

void song(labkit::Harness& harness) {
  if (!harness.attempted(render_all)) return;
  const int steps = choose_steps(harness);
  Buffer<Track> memory(kMostTracks, managed_or_pinned());
  Track* tracks = memory;
  const int count = write_song(tracks, timed_song(), harness.seed(), steps);
  std::vector<int> rendered(count * kThreads);
  set_up();

  const auto fresh_song = [&] { write_song(tracks, timed_song(), input_seed, steps); };
  const auto longest_chain = [&] {
    Track* track = tracks;
    for (const int length : kLongestChain) *track++ = {.steps = length * (steps / 2)};
  };
  const auto read_song = [&] {
    for (int i = 0; i < count; ++i) std::ranges::copy(tracks[i].samples, &rendered[i * kThreads]);
  };
  const auto in_turn = [&](int launches) {
    for (int i = 0; i < launches; ++i) render<<<1, kThreads>>>(tracks, i);
    labkit::wait_for_device();
    read_song();
  };
  const auto exercise = [&] {
    render_all(tracks, count);
    read_song();
  };
  const std::vector<int> expected = harness.standalone()
                                        ? expected_song(timed_song(), harness.seed(), steps)
                                        : std::vector<int>();
  harness.inputs([](unsigned seed) { set_push(input_seed = seed); });
  harness.output("samples", rendered.data(), rendered.size(),
                 [&](size_t i) { return expected[i]; });
  harness.measure({{"baseline", [&] { in_turn(count); }, fresh_song},
                   {"bound", [&] { in_turn(std::size(kLongestChain)); }, longest_chain},
                   {"learner", exercise, fresh_song}});
  try_other_songs(harness, tracks);

  // These runs are not timed. The virtual GPU checks what waits for what in them.
  if (!labkit::on_virtual_gpu()) return;
  for (const Song& order : song_in_every_order()) {
    write_song(tracks, order, input_seed, kFewSteps);
    nvtxRangePushA("another order");
    exercise();
    labkit::wait_for_device();
    nvtxRangePop();
  }
}

}  // namespace

__global__ void sum_blocks(Signal* signal) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  const int force = signal->input[blockIdx.x * kThreads + threadIdx.x];
  atomicAdd(&sum, swing(force, given_push, given_steps));
  __syncthreads();
  if (threadIdx.x == 0) signal->partial_sums[blockIdx.x] = sum;
}

__global__ void sum_partials(Signal* signal) {
  int total = 0;
  for (const int sum : signal->partial_sums) total += sum;
  signal->total = total;
}

__global__ void smooth_head(Signal* signal) { smooth_one(signal, 0, 0, 1); }

__global__ void smooth_middle(Signal* signal) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i > 0 && i < kSamples - 1) smooth_one(signal, i - 1, i, i + 1);
}

__global__ void smooth_tail(Signal* signal) {
  smooth_one(signal, kSamples - 2, kSamples - 1, kSamples - 1);
}

__global__ void render(Track* tracks, int index) {
  Track& track = tracks[index];
  int force = track.samples[threadIdx.x];
  for (int i = 0; i < track.source_count; ++i) {
    force += tracks[track.sources[i]].samples[threadIdx.x];
  }
  track.samples[threadIdx.x] = swing(force, given_push, track.steps);
}

// The wait stands for a disk.
void read_next(Signal* signal) {
  const double start = labkit::host_ms();
  for (int i = 0; i < kSamples; ++i) signal->input[i] = next_sample(input_seed, i);
  labkit::spin_until(start + read_ms);
}

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"waits", waits},
                            {"attach", attach},
                            {"song", song},
                            {"predict", predict},
                            {"poster", poster}});
}
