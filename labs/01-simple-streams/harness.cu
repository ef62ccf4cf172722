#include <labkit/harness.cuh>

#include "lab.cuh"

using labkit::Buffer;
using labkit::Memory;
using labkit::Nanoseconds;

namespace {

__device__ Nanoseconds time_per_frame;

// The GPU has room for one of these at a time, as with any kernel that fills it: each block takes
// all of an SM's shared memory.
__global__ void compute(Nanoseconds duration) { labkit::wait_until(labkit::now() + duration); }

Nanoseconds nanoseconds(double ms) { return static_cast<Nanoseconds>(ms * labkit::kMillisecond); }

void copy(Frame* to, const Frame* from, int frames, cudaStream_t stream) {
  CUDA_CHECK(cudaMemcpyAsync(to, from, frames * sizeof(Frame), cudaMemcpyDefault, stream));
}

double time_copy_ms(Frame* to, const Frame* from, int frames) {
  const labkit::Repeats repeats{.warm_ups = 1, .samples = labkit::on_virtual_gpu() ? 1 : 7};
  return labkit::time_on_host([&] { copy(to, from, frames, nullptr); }, repeats).low_ms;
}

// The simpleStreams experiment: a kernel and then a download, in one chunk for each stream.
class SimpleStreams {
 public:
  static constexpr int kMostStreams = 8;

  explicit SimpleStreams(int frames) : device_(frames), host_(frames, Memory::pinned) {
    CUDA_CHECK(
        cudaFuncSetAttribute(compute, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes_));
  }

  double time_download_ms() { return time_copy_ms(host_, device_, device_.size()); }

  void run(double kernel_ms, int streams) {
    const int chunk = device_.size() / streams;
    for (int i = 0; i < streams; ++i) {
      compute<<<blocks_, 32, shared_bytes_, streams_[i]>>>(nanoseconds(kernel_ms / streams));
    }
    for (int i = 0; i < streams; ++i) {
      copy(host_ + i * chunk, device_ + i * chunk, chunk, streams_[i]);
    }
  }

 private:
  Buffer<Frame> device_;
  Buffer<Frame> host_;
  labkit::Stream streams_[kMostStreams];
  int blocks_ = labkit::sm_count();
  int shared_bytes_ = labkit::device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
};

void predict(labkit::Harness& harness) {
  SimpleStreams experiment(harness.scaled(256, SimpleStreams::kMostStreams));
  const double copy_ms = experiment.time_download_ms();
  // The first trial is the handout's puzzle, so it is the one that `check` draws.
  const struct {
    const char* phase;
    double kernel_to_copy;
    int streams;
  } plans[] = {
      {"learner", 0.1, 4}, {"trial 2", 0.5, 8}, {"trial 3", 0.8, 2},
      {"trial 4", 1.5, 4}, {"trial 5", 3.0, 2},
  };

  std::vector<Trial> trials;
  std::vector<labkit::Phase> phases;
  for (const auto& plan : plans) {
    const double kernel_ms = plan.kernel_to_copy * copy_ms;
    trials.push_back({kernel_ms, copy_ms, static_cast<double>(plan.streams), 0,
                      predict_ms(kernel_ms, copy_ms, plan.streams)});
    phases.push_back({plan.phase, [=, &experiment] { experiment.run(kernel_ms, plan.streams); }});
  }
  phases.push_back({"baseline", [&] { experiment.run(trials[0].kernel_ms, 1); }});

  const std::vector<labkit::Timing> timings = harness.measure(phases);
  for (size_t i = 0; i < trials.size(); ++i) {
    Trial& trial = trials[i];
    trial.measured_ms = timings[i].median_ms;
    std::printf("  kernel %.2f, copy %.2f, %.0f streams: predicted %.2f ms, took %.2f\n",
                trial.kernel_ms, copy_ms, trial.streams, trial.predicted_ms, trial.measured_ms);
  }
  harness.write("trials", trials.data(), trials.size());
}

bool is_pinned(const void* memory) {
  cudaPointerAttributes attributes{};
  CUDA_CHECK(cudaPointerGetAttributes(&attributes, memory));
  return attributes.type == cudaMemoryTypeHost;
}

void pipeline(labkit::Harness& harness) {
  const int frames = harness.scaled(1020) | 1;  // Odd, so that the last chunk is a short one.
  const size_t words = static_cast<size_t>(frames) * kFrameWords;
  Frame* input = allocate_frames(frames);
  Frame* output = allocate_frames(frames);
  if (!input || !output) throw std::runtime_error("allocate_frames returned a null pointer");
  Buffer<Frame> device(frames), spare(frames);
  labkit::Stream up, down;
  set_up();

  // Copies from different host memory differ in speed by a few percent, so the baseline and the
  // bound use the exercise's own, unless it is not pinned.
  const bool pinned = is_pinned(input) && is_pinned(output);
  Buffer<Frame> stand_in(pinned ? 1 : 2 * frames, Memory::pinned);
  const Frame* source = pinned ? input : stand_in.get();
  Frame* target = pinned ? output : stand_in + frames;

  const Nanoseconds pace = nanoseconds(time_copy_ms(device, source, frames) / frames);
  CUDA_CHECK(cudaMemcpyToSymbol(time_per_frame, &pace, sizeof pace));

  const auto in_turn = [&] {
    copy(device, source, frames, up);
    process<<<frames, kThreads, 0, up>>>(device);
    copy(target, device, frames, up);
  };
  const auto copies_alone = [&] {
    copy(device, source, frames, up);
    copy(target, spare, frames, down);
  };
  const auto clear_device = [&] { CUDA_CHECK(cudaMemset(device, 0, device.bytes())); };
  harness.number("count", frames);
  harness.inputs([&](unsigned seed) { labkit::fill_random(input->words, words, seed); });
  harness.output("frames", output->words, words,
                 [&](size_t i) { return expected_word(harness.seed(), i); });
  harness.measure({{"baseline", in_turn},
                   {"bound", copies_alone},
                   {"learner",
                    [&] {
                      run({input, device, output, frames});
                    },
                    clear_device}});
}

void one_engine(labkit::Harness& harness) {
  if (labkit::device_attribute(cudaDevAttrAsyncEngineCount) == 1) return pipeline(harness);
  harness.unavailable("it needs a GPU with exactly one copy engine");
}

}  // namespace

__global__ void process(Frame* frames) {
  const Nanoseconds start = labkit::now();
  unsigned& word = frames[blockIdx.x].words[threadIdx.x];
  word = labkit::mix(word);
  if (blockIdx.x == 0) labkit::wait_until(start + gridDim.x * time_per_frame);
}

int main(int argc, char** argv) {
  return labkit::run_parts(
      argc, argv, {{"predict", predict}, {"pipeline", pipeline}, {"one-engine", one_engine}});
}
