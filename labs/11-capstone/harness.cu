#include <labkit/copies_alone.hpp>
#include <labkit/extra_case.cuh>
#include <labkit/harness.cuh>
#include <labkit/loaded_phase.cuh>
#include <labkit/small_gpu.hpp>
#include <optional>
#include <utility>

#include "expected.hpp"
#include "lab.cuh"
#include "serial.cuh"

using labkit::Buffer;
using labkit::Memory;

static __constant__ int denoise_rounds = 1;

__global__ void denoise(const unsigned* in, unsigned* out, int pixels) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < pixels; i += gridDim.x * blockDim.x) {
    out[i] = is_on_border(i, pixels) ? in[i] : smoothed(in + i, denoise_rounds);
  }
}

__global__ void find_motion(const unsigned* frame, unsigned* background, unsigned* motion,
                            int pixels) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < pixels; i += gridDim.x * blockDim.x) {
    motion[i] = motion_at(frame[i], background[i]);
  }
}

namespace {

// A camera's frames in host memory, and a `denoise` that is scaled to this GPU. A real GPU gets as
// many rounds as it can do in most of an upload's time. That would be too many to interpret, so
// the virtual GPU is held to a few SMs, for which one round is enough.
class Camera {
 public:
  explicit Camera(int rows) : pixels(rows * kWidth) {
    if (labkit::on_virtual_gpu()) small_gpu_.emplace();
    labkit::preload(denoise, find_motion);
    record(0);
    copy_frame(incoming_, raw, nullptr);
    copy_frame(outgoing_, raw, nullptr);
    if (!small_gpu_) choose_rounds();
    labkit::wait_for_device();
  }

  void record(std::uint32_t seed) { repeat_into(raw, raw.size(), reading_pattern(seed)); }

  void copy_frame(unsigned* to, const unsigned* from, cudaStream_t stream) const {
    CUDA_CHECK(cudaMemcpyAsync(to, from, pixels * sizeof(unsigned), cudaMemcpyDefault, stream));
  }

  // The copies alone. `after_download(stream)` may add a small one to each frame's.
  template <typename AfterDownload>
  void copy_all(const labkit::CopiesAlone& copies, AfterDownload after_download) const {
    copies.run(
        kFrames, [&](int i, cudaStream_t up) { copy_frame(incoming_, raw + i * pixels, up); },
        [&](int i, cudaStream_t down) {
          copy_frame(result + i * pixels, outgoing_, down);
          after_download(down);
        });
  }

  // The last pixel of each frame of the result, as it is now.
  void note_last_pixels(int frames) {
    for (int frame = 0; frame < frames; ++frame) {
      last_pixels_[frame] = result[(frame + 1) * pixels - 1];
    }
  }

  // Only a program that checks itself needs `expected` to hold anything.
  void declare_result(labkit::Harness& harness, const char* name, const Pixels& expected) {
    harness.number("rounds", rounds);
    harness.output(name, result.get(), result.size(), [&](size_t i) { return expected[i]; });
    harness.output("ready_on_return", last_pixels_, kFrames,
                   [this, &expected](size_t frame) { return expected[(frame + 1) * pixels - 1]; });
  }

  const int pixels;
  const int blocks = 2 * labkit::sm_count();
  int rounds = 1;
  Buffer<unsigned> raw{size_t{kFrames} * pixels, Memory::pinned};
  Buffer<unsigned> result{raw.size(), Memory::pinned};

 private:
  void choose_rounds() {
    const labkit::Stream stream;
    const auto time_ms = [&](auto work) {
      const auto several = [&] {
        for (int i = 0; i < 8; ++i) work();
      };
      return labkit::time_on_host(several, {.warm_ups = 1, .samples = 3}).low_ms;
    };
    const auto denoise_ms = [&](int its_rounds) {
      CUDA_CHECK(cudaMemcpyToSymbol(denoise_rounds, &its_rounds, sizeof its_rounds));
      return time_ms(
          [&] { denoise<<<blocks, kThreads, 0, stream>>>(incoming_, outgoing_, pixels); });
    };
    const double upload_ms = time_ms([&] { copy_frame(incoming_, raw, stream); });
    constexpr int kTrialRounds = 17;
    const double one_ms = denoise_ms(1);
    const double round_ms = (denoise_ms(kTrialRounds) - one_ms) / (kTrialRounds - 1);
    rounds = static_cast<int>(std::clamp(1 + (0.75 * upload_ms - one_ms) / round_ms, 1.0, 256.0));
    CUDA_CHECK(cudaMemcpyToSymbol(denoise_rounds, &rounds, sizeof rounds));
  }

  std::optional<labkit::SmallGpu> small_gpu_;
  Buffer<unsigned> incoming_{static_cast<size_t>(pixels)};
  Buffer<unsigned> outgoing_{static_cast<size_t>(pixels)};
  unsigned last_pixels_[kFrames];
};

// Otherwise cudaMallocAsync's pool is emptied at the end of each sample, and the warm-up is undone.
void keep_pool_memory() {
  if (!labkit::device_attribute(cudaDevAttrMemoryPoolsSupported)) return;
  cudaMemPool_t pool;
  std::uint64_t bytes_to_keep = UINT64_MAX;
  CUDA_CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CUDA_CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes_to_keep));
}

void pipeline(labkit::Harness& harness) {
  keep_pool_memory();
  Camera camera(harness.scaled(kRows));
  const int pixels = camera.pixels;
  const Buffer<unsigned> offsets(kWidth, Memory::pinned), count(1, Memory::pinned);
  const Buffer<unsigned> in(pixels), out(pixels);
  const labkit::Stream stream;
  const labkit::CopiesAlone copies;

  const auto download_count = [&](cudaStream_t its_stream) {
    CUDA_CHECK(cudaMemcpyAsync(count, out, count.bytes(), cudaMemcpyDeviceToHost, its_stream));
  };
  const auto in_turn = [&] {
    for (int frame = 0; frame < kFrames; ++frame) {
      camera.copy_frame(in, camera.raw + frame * pixels, stream);
      denoise<<<camera.blocks, kThreads, 0, stream>>>(in, out, pixels);
      camera.copy_frame(camera.result + frame * pixels, out, stream);
      download_count(stream);
    }
  };

  // The harness reads the counts at the moment when `process` returns.
  unsigned counts[kFrames], delivered_counts[kFrames];
  const auto learner = [&] {
    process({offsets, camera.raw, camera.result, counts});
    camera.note_last_pixels(kFrames);
    std::copy_n(counts, kFrames, delivered_counts);
  };
  const auto forget = [&] { std::fill_n(counts, kFrames, ~0U); };

  const Pixels expected =
      harness.standalone() ? expected_clean(harness.seed(), pixels, camera.rounds) : Pixels();
  harness.inputs([&](std::uint32_t seed) {
    camera.record(seed);
    repeat_into(offsets, kWidth, column_offsets(seed));
  });
  camera.declare_result(harness, "clean", expected);
  harness.output("counts", delivered_counts, kFrames,
                 [&](size_t frame) { return bright_count(expected, frame, pixels); });
  nvtxRangePushA("open to close");
  open_pipeline(pixels);
  harness.measure({labkit::loaded_phase("baseline", in_turn),
                   labkit::loaded_phase("bound", [&] { camera.copy_all(copies, download_count); }),
                   {"learner", learner, forget}});
  close_pipeline();
  nvtxRangePop();
}

// One recording, with no baseline or bound, so that `overlap explain` sees the exercise alone.
void once(labkit::Harness& harness) {
  Camera camera(harness.scaled(labkit::on_virtual_gpu() ? kRows / 4 : kRows));
  const Buffer<unsigned> offsets(kWidth, Memory::pinned);
  camera.record(harness.seed());
  repeat_into(offsets, kWidth, column_offsets(harness.seed()));
  unsigned counts[kFrames];
  open_pipeline(camera.pixels);
  const double start_ms = labkit::host_ms();
  nvtxRangePushA("recording");
  process({offsets, camera.raw, camera.result, counts});
  nvtxRangePop();
  std::printf("  took %.3f ms\n", labkit::host_ms() - start_ms);
  const Pixels expected = expected_clean(harness.seed(), camera.pixels, camera.rounds);
  const labkit::Comparison clean =
      labkit::compare(camera.result.get(), expected.size(), [&](size_t i) { return expected[i]; });
  harness.verdict("clean", clean.ok(), clean.describe());
  close_pipeline();
}

// What goes wrong in a long clip is the reuse of buffers, which only the virtual GPU can judge.
void try_long_clip(labkit::Harness& harness) {
  const Buffer<unsigned> background(kLongClipPixels, Memory::pinned);
  const Buffer<unsigned> raw(kLongClipFrames * kLongClipPixels, Memory::pinned);
  const Buffer<unsigned> motion(raw.size(), Memory::pinned);
  repeat_into(background, background.size(), background_pattern(harness.seed()));
  repeat_into(raw, raw.size(), reading_pattern(harness.seed()));
  constexpr int kNoRounds = 0;  // Smoothing is most of the cost, and adds nothing here.
  CUDA_CHECK(cudaMemcpyToSymbol(denoise_rounds, &kNoRounds, sizeof kNoRounds));
  Pixels on_return(motion.size());
  const auto run = [&] {
    open_detector(kLongClipPixels);
    detect({background, raw, motion, kLongClipFrames});
    std::copy_n(motion.get(), motion.size(), on_return.data());
    close_detector();
  };
  const Pixels expected = harness.standalone() ? expected_long_clip(harness.seed()) : Pixels();
  labkit::try_extra_case(harness, "long_clip", run, on_return.data(), on_return.size(),
                         [&](size_t i) { return expected[i]; });
}

// The other short clips are the start of a long one, which hides a read past their end. This one
// has nothing behind it, so only the virtual GPU can safely try it.
void try_clip_with_nothing_behind() {
  const Buffer<unsigned> background(kLongClipPixels, Memory::pinned);
  const Buffer<unsigned> raw(kLongClipPixels, Memory::pinned);
  const Buffer<unsigned> motion(kLongClipPixels, Memory::pinned);
  std::memset(background, 0, background.bytes());
  std::memset(raw, 0, raw.bytes());
  nvtxRangePushA("clip of one frame");
  open_detector(kLongClipPixels);
  detect({background, raw, motion, 1});
  close_detector();
  nvtxRangePop();
}

void motion(labkit::Harness& harness) {
  if (!harness.attempted(open_detector, detect, close_detector)) return;
  keep_pool_memory();
  Camera camera(harness.scaled(kRows));
  const int pixels = camera.pixels;
  const Buffer<unsigned> background(pixels, Memory::pinned), background_on_gpu(pixels);
  const SerialDetector serial(pixels);
  const labkit::CopiesAlone copies;
  const auto clip_of = [&](int frames) {
    return Clip{background, camera.raw, camera.result, frames};
  };

  const auto copies_alone = [&] {
    camera.copy_frame(background_on_gpu, background, copies.uploads());
    camera.copy_all(copies, [](cudaStream_t) {});
  };
  bool is_warm = false;
  const auto learner = [&] {
    const int frames = std::exchange(is_warm, true) ? kFrames : 3;
    detect(clip_of(frames));
    camera.note_last_pixels(frames);
  };

  const Buffer<unsigned> lone_frame(pixels, Memory::pinned);
  const auto shortest_clip = [&] { detect({background, camera.raw, lone_frame, 1}); };

  const Pixels expected = harness.standalone()
                              ? expected_motion(harness.seed(), kFrames, pixels, camera.rounds)
                              : Pixels();
  harness.inputs([&](std::uint32_t seed) {
    camera.record(seed);
    repeat_into(background, pixels, background_pattern(seed));
  });
  camera.declare_result(harness, "motion", expected);
  harness.output("clip_of_one_frame", lone_frame.get(), pixels,
                 [&](size_t i) { return expected[i]; });
  nvtxRangePushA("open to close");
  open_detector(pixels);
  harness.measure({labkit::loaded_phase("baseline", [&] { serial.detect(clip_of(kFrames)); }),
                   labkit::loaded_phase("bound", copies_alone),
                   {"learner", learner, shortest_clip}});
  close_detector();
  nvtxRangePop();
  if (!labkit::on_virtual_gpu()) return;
  try_long_clip(harness);
  try_clip_with_nothing_behind();
}

}  // namespace

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"pipeline", pipeline}, {"motion", motion}, {"once", once}});
}
