#include <labkit/copies_alone.hpp>
#include <labkit/extra_case.cuh>
#include <labkit/harness.cuh>
#include <labkit/loaded_phase.cuh>
#include <labkit/small_gpu.hpp>
#include <utility>

#include "films.hpp"
#include "lab.cuh"

using labkit::Buffer;
using labkit::Memory;

__global__ void __launch_bounds__(kThreads) process(Frame* frames) {
  const auto filter = [](unsigned word) {
    return tone_map(word & 255) | tone_map(word >> 8 & 255) << 8 |
           tone_map(word >> 16 & 255) << 16 | tone_map(word >> 24) << 24;
  };
  static_assert(sizeof(Frame) == kThreads * sizeof(uint4));
  uint4& mine = reinterpret_cast<uint4*>(frames + blockIdx.x)[threadIdx.x];
  const uint4 words = mine;
  mine = {filter(words.x), filter(words.y), filter(words.z), filter(words.w)};
}

namespace {

void copy(Frame* to, const Frame* from, int frames, cudaStream_t stream) {
  CUDA_CHECK(cudaMemcpyAsync(to, from, frames * sizeof(Frame), cudaMemcpyDefault, stream));
}

// The simpleStreams experiment: a kernel and then a download, in one chunk for each stream. The
// kernel filters one number of frames and the download takes another, to vary their ratio.
class SimpleStreams {
 public:
  static constexpr int kMostStreams = 6;
  static constexpr int kEvenShare = 60;  // Any number of streams divides it.

  explicit SimpleStreams(int most_frames)
      : device_(most_frames), host_(most_frames, Memory::pinned) {
    labkit::fill_random(host_[0].words, std::size_t{kFrameWords} * most_frames, 1);
    copy(device_, host_, most_frames, streams_[0]);
  }

  void run(int filtered, int downloaded, int streams) const {
    const int stride = std::max(filtered, downloaded) / streams;
    for (int i = 0; filtered > 0 && i < streams; ++i) {
      process<<<filtered / streams, kThreads, 0, streams_[i]>>>(device_ + i * stride);
    }
    for (int i = 0; downloaded > 0 && i < streams; ++i) {
      copy(host_ + i * stride, device_ + i * stride, downloaded / streams, streams_[i]);
    }
  }

 private:
  Buffer<Frame> device_;
  Buffer<Frame> host_;
  labkit::Stream streams_[kMostStreams];
};

void predict(labkit::Harness& harness) {
  // On half as many SMs, a frame takes about twice as long to process as to download.
  const labkit::SmallGpu gpu((labkit::sms_to_match_link() + 1) / 2);
  constexpr int kStep = SimpleStreams::kEvenShare;
  const int frames = harness.scaled(4800, kStep);
  const auto times = [&](double factor) {
    return std::max(1, static_cast<int>(frames * factor / kStep)) * kStep;
  };
  auto draw = [&, draws = 0](double least, double most) mutable {
    return least + (most - least) * labkit::random_float(harness.seed(), draws++);
  };

  // The first trial is the handout's puzzle, which `check` shows. The seed chooses the others.
  const struct {
    const char *both, *kernel, *copy;
    int filtered, downloaded, streams;
  } plans[] = {
      {"learner", "short kernel", "copy 1", times(0.25), times(3), 4},
      {"trial 2", "kernel", "copy 2", frames, times(draw(2.2, 2.8)), 2},
      {"trial 3", "kernel", "copy 3", frames, times(draw(2.2, 3)), static_cast<int>(draw(5, 7))},
      {"trial 4", "kernel", "copy 4", frames, times(draw(0.7, 1)), static_cast<int>(draw(2, 5))},
  };
  const SimpleStreams experiment(times(3));
  labkit::preload(process);
  std::vector<labkit::Phase> phases;
  const auto phase_for = [&](std::string_view name, int filtered, int downloaded, int streams) {
    for (std::size_t i = 0; i < phases.size(); ++i) {
      if (phases[i].name == name) return i;
    }
    phases.push_back(labkit::loaded_phase(
        name.data(), [=, &experiment] { experiment.run(filtered, downloaded, streams); }));
    return phases.size() - 1;
  };
  std::vector<std::array<std::size_t, 3>> rows;
  for (const auto& plan : plans) {
    rows.push_back({phase_for(plan.kernel, plan.filtered, 0, 1),
                    phase_for(plan.copy, 0, plan.downloaded, 1),
                    phase_for(plan.both, plan.filtered, plan.downloaded, plan.streams)});
  }
  phase_for("baseline", plans[0].filtered, plans[0].downloaded, 1);

  const std::vector<labkit::Timing> timings = harness.measure(phases);
  std::vector<Trial> trials;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double kernel_ms = timings[rows[i][0]].median_ms;
    const double copy_ms = timings[rows[i][1]].median_ms;
    const int streams = plans[i].streams;
    const Trial& trial =
        trials.emplace_back(Trial{kernel_ms, copy_ms, 1.0 * streams, timings[rows[i][2]].median_ms,
                                  predict_ms(kernel_ms, copy_ms, streams)});
    std::printf("  kernel %.2f, copy %.2f, %d streams: predicted %.2f ms, took %.2f\n", kernel_ms,
                copy_ms, streams, trial.predicted_ms, trial.measured_ms);
  }
  harness.write("trials", trials.data(), trials.size());
}

// Odd, so that the last chunk is a short one.
int frame_count(const labkit::Harness& harness) { return harness.scaled(12000) | 1; }

bool is_pinned(const void* memory) {
  cudaPointerAttributes attributes{};
  CUDA_CHECK(cudaPointerGetAttributes(&attributes, memory));
  return attributes.type == cudaMemoryTypeHost;
}

// Times the exercise against the three steps in turn, and against the copies alone.
class Contest {
 public:
  Contest(labkit::Harness& harness, Frame* input, Frame* output, int frames)
      : device(frames), harness_(harness), source_(input), target_(output), frames_(frames) {
    const std::size_t words = std::size_t{kFrameWords} * frames;
    harness.number("count", frames);
    harness.inputs([=](unsigned seed) { labkit::fill_random(input->words, words, seed); });
    harness.output("frames", output->words, words, ExpectedWords(harness.seed()));
    // Copies from different host memory differ in speed by a few percent, so the baseline and the
    // bound use the exercise's own, unless it is not pinned.
    if (is_pinned(input) && is_pinned(output)) return;
    stand_in_ = Buffer<Frame>(2 * frames, Memory::pinned);
    std::memset(stand_in_, 0, stand_in_.bytes());
    source_ = stand_in_;
    target_ = stand_in_ + frames;
  }

  // `learner(count)` takes the first `count` frames through the GPU. Its warm-up gets only some.
  // `before()` is called ahead of each of its runs, and is not timed.
  void measure(const std::function<void(int)>& learner, const std::function<void()>& before = {}) {
    labkit::preload(process);
    bool is_warm = false;
    const auto run = [&] { learner(std::exchange(is_warm, true) ? frames_ : frames_ / 8 | 1); };
    const auto prepare = [&] {
      CUDA_CHECK(cudaMemsetAsync(device, 0, device.bytes(), stream_));
      if (before) before();
    };
    harness_.measure({labkit::loaded_phase("baseline", [&] { in_turn(); }),
                      labkit::loaded_phase("bound", [&] { copies_alone(); }),
                      {"learner", run, prepare}});
  }

  Buffer<Frame> device;

 private:
  void in_turn() const {
    copy(device, source_, frames_, stream_);
    process<<<frames_, kThreads, 0, stream_>>>(device);
    copy(target_, device, frames_, stream_);
  }

  void copies_alone() const {
    constexpr int kChunks = 24;
    const auto chunks_of = [&](Frame* to, const Frame* from) {
      return [=, frames = frames_](int i, cudaStream_t stream) {
        const int first = frames * i / kChunks;
        copy(to + first, from + first, frames * (i + 1) / kChunks - first, stream);
      };
    };
    copies_.run(kChunks, chunks_of(device, source_), chunks_of(target_, device));
  }

  labkit::Harness& harness_;
  const Frame* source_;
  Frame* target_;
  int frames_;
  Buffer<Frame> stand_in_{1, Memory::pinned};
  labkit::Stream stream_;
  labkit::CopiesAlone copies_;
};

// The job's arrays must have a frame to spare, which shows whether a chunk runs past the end.
void try_job(labkit::Harness& harness, const Job& job) {
  const std::size_t frames = job.frames + 1;
  CUDA_CHECK(cudaMemset(job.device, 0, frames * sizeof(Frame)));
  try {
    labkit::try_extra_case(
        harness, job_name(job.frames).c_str(), [&] { run(job); }, job.output->words,
        frames * kFrameWords, ExpectedFilms(harness.seed(), {job.frames}));
  } catch (const std::exception& error) {
    throw std::runtime_error("in a job of " + std::to_string(job.frames) +
                             " frames: " + error.what());
  }
}

void pipeline(labkit::Harness& harness) {
  const labkit::SmallGpu gpu;
  const int frames = frame_count(harness);
  Frame* input = allocate_frames(frames);
  Frame* output = allocate_frames(frames);
  if (!input || !output) throw std::runtime_error("allocate_frames returned a null pointer");
  Contest contest(harness, input, output, frames);
  set_up();
  contest.measure([&](int count) { run({input, contest.device, output, count}); });

  for (const int count : kOtherJobs) {
    if (count < frames) try_job(harness, {input, contest.device, output, count});
  }
}

void one_engine(labkit::Harness& harness) {
  if (labkit::device_attribute(cudaDevAttrAsyncEngineCount) == 1) return pipeline(harness);
  harness.unavailable("it needs a GPU with exactly one copy engine");
}

// Only the virtual GPU counts its memory to the byte.
std::size_t free_bytes() {
  std::size_t free = 0, total = 0;
  if (labkit::on_virtual_gpu()) CUDA_CHECK(cudaMemGetInfo(&free, &total));
  return free;
}

// Returns the most frames' worth of GPU memory that the ring had allocated after a film.
int show_films(const Showing& showing, const Frame* input, Frame* output) {
  const std::size_t free_at_first = free_bytes();
  std::size_t least_free = free_at_first;
  std::string step = "as it was opened";
  try {
    open_ring(showing.room);
    labkit::wait_for_device();
    int first = 0;
    for (const int frames : showing.films) {
      step = "in a film of " + std::to_string(frames);
      nvtxRangePushA(showing.film_name().c_str());
      run_ring({input + first, output + first, frames});
      labkit::wait_for_device();
      nvtxRangePop();
      least_free = std::min(least_free, free_bytes());
      first += frames + 1;
    }
    step = "as it was closed";
    close_ring();
  } catch (const std::exception& error) {
    throw std::runtime_error("with room for only " + std::to_string(showing.room) +
                             " frames, the ring failed " + step + ": " + error.what());
  }
  return static_cast<int>((free_at_first - least_free) / sizeof(Frame));
}

// A ring may suit one room and one film by luck.
void try_showing(labkit::Harness& harness, const Showing& showing) {
  const Buffer<Frame> input(showing.frames(), Memory::pinned);
  const Buffer<Frame> output(showing.frames(), Memory::pinned);
  const std::size_t words = std::size_t{kFrameWords} * showing.frames();
  labkit::fill_random(input[0].words, words, harness.seed());
  const auto show = [&] {
    harness.number("allocated in a " + showing.name(), show_films(showing, input, output));
  };
  labkit::try_extra_case(harness, showing.name().c_str(), show, output[0].words, words,
                         ExpectedFilms(harness.seed(), showing.films));
}

// The other short films have frames behind them, which hide a read past their end. This one has
// none, so only the virtual GPU can safely try it.
void try_film_with_nothing_behind(int room) {
  const Buffer<Frame> input(1, Memory::pinned), output(1, Memory::pinned);
  std::memset(input, 0, input.bytes());
  nvtxRangePushA("film of one frame");
  open_ring(room);
  run_ring({input, output, 1});
  labkit::wait_for_device();
  close_ring();
  nvtxRangePop();
}

void ring(labkit::Harness& harness) {
  if (!harness.attempted(open_ring, run_ring, close_ring)) return;
  const labkit::SmallGpu gpu;
  const int frames = frame_count(harness);
  const int room = frames / 6;
  const Buffer<Frame> input(frames, Memory::pinned), output(frames, Memory::pinned);
  Contest contest(harness, input, output, frames);
  const Buffer<Frame> lone_frame(1, Memory::pinned);
  harness.output("film_of_one_frame", lone_frame[0].words, kFrameWords,
                 ExpectedWords(harness.seed()));
  const auto whole_film = [&](int count) { run_ring({input, output, count}); };
  const auto shortest_film = [&] { run_ring({input, lone_frame, 1}); };
  harness.number("room", room);
  nvtxRangePushA("open to close");
  open_ring(room);
  contest.measure(whole_film, shortest_film);
  close_ring();
  nvtxRangePop();
  for (const Showing& showing : showings()) try_showing(harness, showing);
  if (labkit::on_virtual_gpu()) try_film_with_nothing_behind(showings().front().room);
}

}  // namespace

int main(int argc, char** argv) {
  return labkit::run_parts(
      argc, argv,
      {{"predict", predict}, {"pipeline", pipeline}, {"one-engine", one_engine}, {"ring", ring}});
}
