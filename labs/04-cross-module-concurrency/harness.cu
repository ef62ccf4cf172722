#include <labkit/harness.cuh>

#include "images.hpp"
#include "lab.cuh"
#include "work.cuh"

namespace {

// Kernels for the baseline and the bound, so that measuring those loads none of the exercise's.
__global__ void stand_in() { work(); }
__global__ void latecomer() { work(); }

// The exercise may leave any context current.
void keeping_context(const std::function<void()>& exercise) {
  CUcontext context;
  CUDA_CHECK(cuCtxGetCurrent(&context));
  exercise();
  CUDA_CHECK(cuCtxSetCurrent(context));
}

using Step = void (*)(const Job&);

void measure(labkit::Harness& harness, Step set_up, Step run, Step baseline) {
  constexpr auto kPinned = labkit::Memory::pinned;
  labkit::Buffer<unsigned> input(kThreads, kPinned), squares(kThreads, kPinned),
      cubes(kThreads, kPinned);
  labkit::Stream first, second;
  const std::string squaring = module_image(2, kWorkSteps, kWorkStepTime);
  const std::string cubing = module_image(3, kWorkSteps, kWorkStepTime);
  const Job job{input, {squares, cubes}, {first, second}, {squaring.c_str(), cubing.c_str()}};
  // The driver compiles PTX when it first meets it, and keeps the result. That is not the lesson.
  for (const char* image : job.images) load(image);
  keeping_context([&] { set_up(job); });

  const auto together = [&] {
    for (cudaStream_t stream : job.streams) stand_in<<<1, kThreads, 0, stream>>>();
  };
  harness.random_input(input);
  harness.output("squares", squares.get(), kThreads,
                 [&](size_t i) { return expected_power(harness.seed(), 0, i); });
  harness.output("cubes", cubes.get(), kThreads,
                 [&](size_t i) { return expected_power(harness.seed(), 1, i); });
  harness.measure(
      {{.name = "bound", .run = together},
       {.name = "baseline", .run = [&] { baseline(job); }, .warm_up = false},
       {.name = "learner", .run = [&] { keeping_context([&] { run(job); }); }, .warm_up = false}});
}

// As fast as the bound where kernels are not loaded lazily, and then there is nothing to mend.
void first_launch(const Job& job) {
  stand_in<<<1, kThreads, 0, job.streams[0]>>>();
  latecomer<<<1, kThreads, 0, job.streams[1]>>>();
}

void in_turn(const Job& job) {
  for (int i = 0; i < 2; ++i) stand_in<<<1, kThreads, 0, job.streams[0]>>>();
}

void files(labkit::Harness& harness) {
  measure(
      harness, [](const Job&) { set_up_files(); }, run_files, first_launch);
}

void modules(labkit::Harness& harness) { measure(harness, set_up_modules, run_modules, in_turn); }
void plugins(labkit::Harness& harness) { measure(harness, set_up_plugins, run_plugins, in_turn); }

}  // namespace

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"files", files}, {"modules", modules}, {"plugins", plugins}});
}
