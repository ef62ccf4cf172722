#include <labkit/harness.cuh>

#include "lab.cuh"

using labkit::Buffer;
using labkit::Memory;
using labkit::Nanoseconds;

namespace {

__device__ Nanoseconds denoise_time;

// A recording in host memory, and a `denoise` that is paced to suit this GPU's uploads.
class Camera {
 public:
  explicit Camera(const labkit::Harness& harness) : pixels(harness.scaled(kRows) * kWidth) {}

  void pace_denoise() {
    const auto upload = [&] { copy_frame(trial_frame_, raw, nullptr); };
    const labkit::Repeats repeats{.warm_ups = 1, .samples = labkit::on_virtual_gpu() ? 1 : 3};
    const double upload_ms = labkit::time_on_host(upload, repeats).low_ms;
    denoise_ms = 0.75 * upload_ms;
    const auto time = static_cast<Nanoseconds>(denoise_ms * labkit::kMillisecond);
    CUDA_CHECK(cudaMemcpyToSymbol(denoise_time, &time, sizeof time));
    labkit::wait_for_device();
  }

  void record(std::uint32_t seed) {
    for (int column = 0; column < kWidth; ++column) offsets[column] = column_offset(seed, column);
    unsigned* const readings = raw;
    for (size_t i = 0, size = raw.size(); i < size; ++i) readings[i] = raw_pixel(seed, i);
  }

  void copy_frame(unsigned* to, const unsigned* from, cudaStream_t stream) const {
    CUDA_CHECK(cudaMemcpyAsync(to, from, pixels * sizeof(unsigned), cudaMemcpyDefault, stream));
  }

  Recording recording() { return {offsets, raw, clean, bright_counts}; }

  const int pixels;
  double denoise_ms = 0;
  Buffer<unsigned> offsets{kWidth, Memory::pinned};
  Buffer<unsigned> raw{size_t{kFrames} * pixels, Memory::pinned};
  Buffer<unsigned> clean{raw.size(), Memory::pinned};
  unsigned bright_counts[kFrames];

 private:
  Buffer<unsigned> trial_frame_{static_cast<size_t>(pixels)};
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
  Camera camera(harness);
  camera.pace_denoise();
  const int pixels = camera.pixels;
  Buffer<unsigned> incoming(pixels), first(pixels), last(pixels), outgoing(pixels);
  Buffer<unsigned> count(1, Memory::pinned);
  labkit::Stream up, down;
  labkit::Event arrived(cudaEventDisableTiming);
  const int blocks = 2 * labkit::sm_count();

  const auto in_turn = [&] {
    for (int frame = 0; frame < kFrames; ++frame) {
      camera.copy_frame(first, camera.raw + frame * pixels, up);
      denoise<<<blocks, kThreads, 0, up>>>(first, outgoing, pixels);
      camera.copy_frame(camera.clean + frame * pixels, outgoing, up);
    }
  };
  // The copies alone, except that the first and the last frame must be denoised on their way.
  const auto copies = [&] {
    constexpr int kLast = kFrames - 1;
    camera.copy_frame(first, camera.raw, down);
    CUDA_CHECK(cudaEventRecord(arrived, down));
    CUDA_CHECK(cudaStreamWaitEvent(up, arrived));
    denoise<<<blocks, kThreads, 0, down>>>(first, outgoing, pixels);
    for (int frame = 0; frame < kLast; ++frame) {
      camera.copy_frame(incoming, camera.raw + (frame + 1) * pixels, up);
      camera.copy_frame(camera.clean + frame * pixels, outgoing, down);
      CUDA_CHECK(cudaMemcpyAsync(count, outgoing, count.bytes(), cudaMemcpyDefault, down));
    }
    denoise<<<blocks, kThreads, 0, up>>>(incoming, last, pixels);
    camera.copy_frame(camera.clean + kLast * pixels, last, up);
  };

  // What the pipeline had delivered at the moment when `process` returned.
  unsigned delivered_counts[kFrames];
  unsigned last_pixels[kFrames];
  const auto learner = [&] {
    process(camera.recording());
    for (int frame = 0; frame < kFrames; ++frame) {
      delivered_counts[frame] = camera.bright_counts[frame];
      last_pixels[frame] = camera.clean[(frame + 1) * pixels - 1];
    }
  };
  const auto forget = [&] { std::fill_n(camera.bright_counts, kFrames, ~0U); };

  const std::uint32_t seed = harness.seed();
  harness.number("denoise_ms", camera.denoise_ms);
  harness.inputs([&](std::uint32_t input_seed) { camera.record(input_seed); });
  harness.output("clean", camera.clean.get(), camera.clean.size(),
                 [&](size_t i) { return expected_pixel(seed, i); });
  harness.output("ready_on_return", last_pixels, kFrames,
                 [&](size_t frame) { return expected_pixel(seed, (frame + 1) * pixels - 1); });
  harness.output("counts", delivered_counts, kFrames,
                 [&](size_t frame) { return expected_bright(seed, frame, pixels); });
  open_pipeline(pixels);
  harness.measure({{"baseline", in_turn}, {"bound", copies}, {"learner", learner, forget}});
  close_pipeline();
}

// One recording, with no baseline or bound, so that `overlap explain` sees the exercise alone.
void once(labkit::Harness& harness) {
  Camera camera(harness);
  camera.record(harness.seed());
  open_pipeline(camera.pixels);
  camera.pace_denoise();
  const double start_ms = labkit::host_ms();
  process(camera.recording());
  std::printf("  took %.3f ms\n", labkit::host_ms() - start_ms);
  const labkit::Comparison clean =
      labkit::compare(camera.clean.get(), camera.clean.size(),
                      [&](size_t i) { return expected_pixel(harness.seed(), i); });
  harness.verdict("clean", clean.ok(), clean.describe());
  close_pipeline();
}

}  // namespace

__global__ void denoise(const unsigned* in, unsigned* out, int pixels) {
  const Nanoseconds start = labkit::now();
  const auto* pairs = reinterpret_cast<const uint2*>(in);
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < pixels / 2; i += gridDim.x * blockDim.x) {
    const uint2 pair = pairs[i];
    reinterpret_cast<uint2*>(out)[i] = {(3 * pair.x + pair.y) / 4, (3 * pair.y + pair.x) / 4};
  }
  // Were every block to wait, a grid of several waves would take several times as long.
  if (blockIdx.x == 0 && threadIdx.x == 0) labkit::wait_until(start + denoise_time);
}

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv, {{"pipeline", pipeline}, {"once", once}});
}
