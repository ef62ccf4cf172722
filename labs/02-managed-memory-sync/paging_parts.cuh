// The harness of parts 4 and 5, which are about pages that move, and the functions that they give
// to the exercise. Only harness.cu includes this, as a lab is built from two source files.
#pragma once

#include <labkit/harness.cuh>
#include <labkit/loaded_phase.cuh>
#include <labkit/stream.hpp>
#include <optional>

#include "lab.cuh"
#include "poster_reference.hpp"

namespace {

using labkit::Buffer;
using labkit::Memory;

PrintedPoster* printed;
PosterTurns turns;

__global__ void touch_page(int* page, bool writes, int* seen) {
  if (writes) {
    *page = 1;
  } else {
    *seen = *page;
  }
}

// Each story happens to a page of its own, and the checks count the faults that it really took.
void predict(labkit::Harness& harness) {
  if (!harness.attempted(count_faults)) return;
  if (!labkit::on_virtual_gpu()) return harness.unavailable("only the virtual GPU counts faults");
  Buffer<int> seen(1);
  std::vector<int> answers;
  for (const PageStory& story : page_stories(harness.seed())) {
    answers.push_back(count_faults(story.touches.data(), story.touches.size(), story.read_mostly));
    Buffer<int> page(1, Memory::managed);
    volatile int& on_host = *page.get();
    on_host = 0;
    if (story.read_mostly)
      CUDA_CHECK(advise_about_gpu(page, sizeof(int), cudaMemAdviseSetReadMostly));
    nvtxRangePushA("story");
    for (const PageTouch& touch : story.touches) {
      if (touch.by_gpu) {
        touch_page<<<1, 1>>>(page, touch.writes, seen);
        labkit::wait_for_device();
      } else if (touch.writes) {
        on_host = 1;
      } else {
        [[maybe_unused]] const int value = on_host;
      }
    }
    nvtxRangePop();
  }
  harness.write("faults", answers.data(), answers.size());
}

// A poster's three allocations, in any one kind of memory.
struct PosterMemory {
  explicit PosterMemory(Memory kind)
      : photo(kPosterPixels, kind), shades(kPosterPixels, kind), palette(1, kind) {}

  void load(const std::vector<int>& pixels) const {
    std::memcpy(photo, pixels.data(), photo.bytes());
    *palette.get() = kFirstPalette;
  }
  operator Poster() const { return {photo, shades, palette}; }

  Buffer<int> photo;
  Buffer<unsigned char> shades;
  Buffer<PosterPalette> palette;
};

void poster_on_demand(const Poster& poster) {
  for (int round = 0; round < kPosterRounds; ++round) {
    paint_poster<<<kPosterBlocks, kPosterThreads>>>(poster);
    labkit::wait_for_device();
    adjust_palette(poster);
  }
  print_poster(poster);
}

// The bound uses no managed memory. It copies each large array once, and the palette is pinned.
void poster_by_copies(const PosterMemory& host, const PosterMemory& gpu, cudaStream_t stream) {
  const auto copy = [&](const auto& to, const auto& from) {
    CUDA_CHECK(cudaMemcpyAsync(to.get(), from.get(), to.bytes(), cudaMemcpyDefault, stream));
  };
  copy(gpu.photo, host.photo);
  for (int round = 0; round < kPosterRounds; ++round) {
    paint_poster<<<kPosterBlocks, kPosterThreads, 0, stream>>>(
        {gpu.photo, gpu.shades, host.palette});
    if (round == kPosterRounds - 1) copy(host.shades, gpu.shades);
    CUDA_CHECK(cudaStreamSynchronize(stream));
    adjust_palette(host);
  }
  print_poster(host);
}

void poster(labkit::Harness& harness) {
  if (!harness.attempted(make_poster)) return;
  if (!labkit::managed_memory_allowed()) return harness.unavailable("it needs managed memory");
  PrintedPoster result;
  printed = &result;
  std::vector<int> photo;
  std::optional<PosterMemory> managed;
  const PosterMemory pinned(Memory::pinned), on_gpu(Memory::device);
  const labkit::Stream stream;
  set_up();
  labkit::preload(paint_poster);

  // New allocations have no advice, and none of their pages is on the GPU.
  const auto start_afresh = [&] {
    managed.emplace(Memory::managed).load(photo);
    turns = {};
  };
  labkit::Phase baseline = labkit::loaded_phase("baseline", [&] { poster_on_demand(*managed); });
  labkit::Phase bound =
      labkit::loaded_phase("bound", [&] { poster_by_copies(pinned, on_gpu, stream); });
  baseline.prepare = start_afresh;
  bound.prepare = [&] { pinned.load(photo); };
  const labkit::Phase learner{"learner", [&] { make_poster(*managed); }, start_afresh};

  const PrintedPoster expected =
      harness.standalone() ? expected_poster(harness.seed()) : PrintedPoster();
  harness.inputs([&](unsigned seed) { photo = photo_of(seed); });
  harness.output("shades", result.shades.data(), kPosterPixels,
                 [&](size_t i) { return expected.shades[i]; });
  harness.output("palette", result.palette.brightness, kPosterShades,
                 [&](size_t i) { return expected.palette.brightness[i]; });
  harness.output("adjustments", &result.turns.adjustments, 1, [](size_t) { return kPosterRounds; });
  harness.output("out_of_turn", &result.turns.out_of_turn, 1, [](size_t) { return 0; });
  // Where no page moves on demand, there is nothing to compare.
  harness.measure(can_prefetch() ? std::vector{baseline, bound, learner} : std::vector{learner});
}

}  // namespace

// Gives each pixel its nearest shade. Each warp adds up its own pixels before it tells the palette.
__global__ void paint_poster(Poster poster) {
  int brightness[kPosterShades];
  unsigned pixels[kPosterShades] = {}, sums[kPosterShades] = {};
  for (int shade = 0; shade < kPosterShades; ++shade)
    brightness[shade] = poster.palette->brightness[shade];
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kPosterPixels;
       i += gridDim.x * blockDim.x) {
    const int pixel = poster.photo[i];
    const int nearest = nearest_shade(brightness, pixel);
    poster.shades[i] = nearest;
    for (int shade = 0; shade < kPosterShades; ++shade) {
      pixels[shade] += shade == nearest;
      sums[shade] += shade == nearest ? pixel : 0;
    }
  }
  for (int shade = 0; shade < kPosterShades; ++shade) {
    for (int distance = 16; distance > 0; distance /= 2) {
      pixels[shade] += __shfl_down_sync(~0U, pixels[shade], distance);
      sums[shade] += __shfl_down_sync(~0U, sums[shade], distance);
    }
  }
  if (threadIdx.x % 32 != 0) return;
  for (int shade = 0; shade < kPosterShades; ++shade) {
    atomicAdd(&poster.palette->pixels[shade], pixels[shade]);
    atomicAdd(&poster.palette->sum[shade], sums[shade]);
  }
}

void adjust_palette(const Poster& poster) {
  ++turns.adjustments;
  if (pixels_counted(*poster.palette) != kPosterPixels) ++turns.out_of_turn;
  move_shades(*poster.palette, poster.photo);
}

void print_poster(const Poster& poster) {
  std::memcpy(printed->shades.data(), poster.shades, kPosterShadeBytes);
  printed->palette = *poster.palette;
  if (pixels_counted(printed->palette) != 0) ++turns.out_of_turn;
  printed->turns = turns;
}

bool can_prefetch() {
  return labkit::managed_memory_allowed() &&
         labkit::device_attribute(cudaDevAttrConcurrentManagedAccess);
}
