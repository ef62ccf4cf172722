#include <labkit/harness.cuh>

#include "lab.cuh"

using labkit::Buffer;

namespace {

// Each run changes `state` in place, so each starts from a fresh copy of the input.
void measure_in_place(labkit::Harness& harness, const Buffer<unsigned>& state,
                      std::uint32_t (*expected)(std::uint32_t, std::uint64_t),
                      std::vector<labkit::Phase> phases) {
  Buffer<unsigned> input(state.size());
  for (labkit::Phase& phase : phases) {
    phase.prepare = [&] { CUDA_CHECK(cudaMemcpy(state, input, input.bytes(), cudaMemcpyDefault)); };
  }
  harness.random_input(input);
  harness.output("words", state.get(), state.size(),
                 [&](size_t i) { return expected(harness.seed(), i); });
  harness.measure(phases);
}

void queues(labkit::Harness& harness) {
  Buffer<unsigned> words(kChains * kThreads);
  labkit::Stream streams[kChains];
  Chain chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = {words + i * kThreads, streams[i]};
  const auto launch = [&](int i, int step) {
    slow_step<<<1, kThreads, 0, chains[i].stream>>>(chains[i].words, step);
  };
  constexpr int kLaunches = kChains * kChainSteps;
  const auto by_chain = [&] {
    for (int n = 0; n < kLaunches; ++n) launch(n / kChainSteps, n % kChainSteps);
  };
  const auto by_step = [&] {
    for (int n = 0; n < kLaunches; ++n) launch(n % kChains, n / kChains);
  };
  measure_in_place(
      harness, words, expected_chain_word,
      {{"baseline", by_chain}, {"bound", by_step}, {"learner", [&] { run_chains(chains); }}});
}

void launch_frame(const Simulation& sim) {
  exchange<<<1, kThreads, 0, sim.main>>>(sim.left, sim.right);
  CUDA_CHECK(cudaEventRecord(sim.forked, sim.main));
  CUDA_CHECK(cudaStreamWaitEvent(sim.side, sim.forked));
  for (int n = 0; n < 2 * kFrameSteps; ++n) {
    tiny_step<<<1, kThreads, 0, n % 2 ? sim.side : sim.main>>>(n % 2 ? sim.right : sim.left, n / 2);
  }
  count_frame<<<1, 1, 0, sim.main>>>(sim.frame_count);
  CUDA_CHECK(cudaEventRecord(sim.joined, sim.side));
  CUDA_CHECK(cudaStreamWaitEvent(sim.main, sim.joined));
}

cudaGraphExec_t capture_frame(const Simulation& sim) {
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  CUDA_CHECK(cudaStreamBeginCapture(sim.main, cudaStreamCaptureModeGlobal));
  launch_frame(sim);
  CUDA_CHECK(cudaStreamEndCapture(sim.main, &graph));
  CUDA_CHECK(cudaGraphInstantiate(&ready, graph));
  CUDA_CHECK(cudaGraphDestroy(graph));
  return ready;
}

std::function<void()> every_frame(std::function<void()> frame) {
  return [frame] {
    for (int i = 0; i < kFrames; ++i) {
      frame();
      labkit::wait_for_device();
    }
  };
}

void graph(labkit::Harness& harness) {
  Buffer<unsigned> state(kStateWords);
  labkit::Stream main(cudaStreamNonBlocking), side(cudaStreamNonBlocking);
  labkit::Stream stats(cudaStreamNonBlocking);
  labkit::Event forked(cudaEventDisableTiming), joined(cudaEventDisableTiming);
  const Simulation sim{state, state + kThreads, state + 2 * kThreads, main, side, stats, forked,
                       joined};
  set_up(sim);
  labkit::wait_for_device();
  const cudaGraphExec_t frame = capture_frame(sim);
  measure_in_place(harness, state, expected_state_word,
                   {{"baseline", every_frame([&] { launch_frame(sim); })},
                    {"bound", every_frame([&] { CUDA_CHECK(cudaGraphLaunch(frame, main)); })},
                    {"learner", every_frame([&] { run_frame(sim); })}});
  CUDA_CHECK(cudaGraphExecDestroy(frame));
}

}  // namespace

__global__ void slow_step(unsigned* words, int step) {
  labkit::wait_until(labkit::now() + kChainStepMs * labkit::kMillisecond);
  words[threadIdx.x] = stepped(words[threadIdx.x], step);
}

__global__ void exchange(unsigned* left, unsigned* right) {
  right[threadIdx.x] += left[threadIdx.x];
  left[threadIdx.x] ^= right[threadIdx.x] >> 1;
}

__global__ void tiny_step(unsigned* half, int step) {
  half[threadIdx.x] = stepped(half[threadIdx.x], step);
}

__global__ void count_frame(unsigned* frame_count) { ++*frame_count; }

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv, {{"queues", queues}, {"graph", graph}});
}
