#include <labkit/extra_case.cuh>
#include <labkit/harness.cuh>
#include <labkit/loaded_phase.cuh>
#include <memory>
#include <string>

#include "expected.hpp"
#include "hardest_requests.cuh"
#include "lab.cuh"

using labkit::Buffer;

namespace {

__constant__ const unsigned* hash_table;
__constant__ int hash_rounds;

__global__ void fill_table(unsigned* table) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  table[i] = table_word(i);
}

// Only a program that checks itself asks for the expected values, so they wait until then.
void declare_output(labkit::Harness& harness, const Buffer<unsigned>& words,
                    std::function<Words()> compute) {
  harness.output("words", words.get(), words.size(),
                 [compute, expected = std::make_shared<Words>()](size_t i) {
                   if (expected->empty()) *expected = compute();
                   return (*expected)[i];
                 });
}

// Each run changes `state` in place, so each starts from a fresh copy of the input.
void measure_in_place(labkit::Harness& harness, const Buffer<unsigned>& state,
                      std::vector<labkit::Phase> phases) {
  Buffer<unsigned> input(state.size());
  for (labkit::Phase& phase : phases) {
    phase.prepare = [&, its_own = phase.prepare] {
      if (its_own) its_own();
      CUDA_CHECK(cudaMemcpy(state, input, input.bytes(), cudaMemcpyDefault));
    };
  }
  harness.random_input(input);
  harness.measure(phases);
}

void set_rounds(int rounds) { CUDA_CHECK(cudaMemcpyToSymbol(hash_rounds, &rounds, sizeof rounds)); }

void queues(labkit::Harness& harness) {
  Buffer<unsigned> table(kTableRows * kRowWords);
  const unsigned* table_address = table;
  const int rounds = harness.scaled(kHashRounds);
  fill_table<<<table.size() / 1024, 1024>>>(table);
  CUDA_CHECK(cudaMemcpyToSymbol(hash_table, &table_address, sizeof table_address));
  harness.number("rounds", rounds);

  Buffer<unsigned> words(kChainWords);
  declare_output(harness, words, [&] { return expected_hashes(harness.seed(), rounds); });
  labkit::Stream streams[kChains];
  Chain chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = {words + i * kRowWords, streams[i]};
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
  labkit::preload(slow_step);
  // On the virtual GPU, the exercise warms up before the baseline first runs. One round does for
  // that, and saves a quarter of the hashing.
  set_rounds(1);
  labkit::Phase baseline = labkit::loaded_phase("baseline", by_chain);
  baseline.prepare = [&] { set_rounds(rounds); };
  measure_in_place(
      harness, words,
      {baseline, labkit::loaded_phase("bound", by_step), {"learner", [&] { run_chains(chains); }}});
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

cudaGraphExec_t capture(cudaStream_t stream, const std::function<void()>& issue) {
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  issue();
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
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
  // With events of its own, no record of the harness's can stand in for one that the exercise
  // lacks.
  labkit::Event own_forked(cudaEventDisableTiming), own_joined(cudaEventDisableTiming);
  Simulation own = sim;
  own.forked = own_forked;
  own.joined = own_joined;
  const cudaGraphExec_t frame = capture(main, [&] { launch_frame(own); });
  declare_output(harness, state, [&] { return expected_state(harness.seed()); });
  measure_in_place(harness, state,
                   {{"baseline", every_frame([&] { launch_frame(own); })},
                    {"bound", every_frame([&] { CUDA_CHECK(cudaGraphLaunch(frame, main)); })},
                    {"learner", every_frame([&] { run_frame(sim); })}});
  CUDA_CHECK(cudaGraphExecDestroy(frame));
}

void launch_passes(const Solver& solver, const Request& request) {
  const unsigned* from = request.plate;
  for (int left = request.passes; left > 0; --left) {
    unsigned* to = left == 1 ? request.result : solver.scratch[left % 2];
    relax<<<kPlateBlocks, kThreads, 0, solver.stream>>>(from, to);
    from = to;
  }
}

void try_lengths(labkit::Harness& harness, const Solver& solver, const std::string& name,
                 const PassCounts& passes) {
  const Words given = seeded_plates(harness.seed(), passes.size());
  const Buffer<unsigned> plates(given.size()), results(given.size());
  CUDA_CHECK(cudaMemcpy(plates, given.data(), plates.bytes(), cudaMemcpyDefault));
  const auto solve_all = [&] {
    for (size_t i = 0; i < passes.size(); ++i) {
      solve(solver, {plates + i * kPlateCells, results + i * kPlateCells, passes[i]});
    }
  };
  const Words expected = harness.standalone() ? expected_plates(harness.seed(), passes) : Words();
  labkit::try_extra_case(harness, name.c_str(), solve_all, results.get(), results.size(),
                         [&](size_t i) { return expected[i]; });
  Words left(given.size());
  CUDA_CHECK(cudaMemcpy(left.data(), plates, plates.bytes(), cudaMemcpyDefault));
  harness.number(name + " changed plates", left != given);
  harness.verdict("plates", left == given, "they are only to be read");
}

void requests(labkit::Harness& harness) {
  if (!harness.attempted(open_solver, solve, close_solver)) return;
  constexpr int kRequestWords = kRequests * kPlateCells;
  Buffer<unsigned> plates(kRequestWords), results(kRequestWords), scratch(2 * kPlateCells);
  labkit::Stream stream(cudaStreamNonBlocking);
  const Solver solver{{scratch, scratch + kPlateCells}, stream};
  nvtxRangePushA("solver");  // All that is made in this range must be released in it.
  open_solver(solver);
  labkit::wait_for_device();

  // The bound knows the number of passes in advance. It replays one graph, and has another ready
  // for the passes left over. That is quicker on a real GPU than a graph for each request.
  const auto graph_of = [&](int passes) {
    cudaGraphExec_t graph = capture(stream, [&] {
      launch_passes(solver, {plates, results, passes});
    });
    CUDA_CHECK(cudaGraphUpload(graph, stream));
    return graph;
  };
  const cudaGraphExec_t replayed = graph_of(kLeastPasses);
  cudaGraphExec_t left_over = nullptr;
  int replays = 0;
  std::vector<Request> all;
  harness.inputs([&](unsigned seed) {
    CUDA_CHECK(cudaMemcpy(plates, seeded_plates(seed, kRequests).data(), plates.bytes(),
                          cudaMemcpyDefault));
    all.clear();
    int passes = 0;
    for (int i = 0; i < kRequests; ++i) {
      all.push_back({plates + i * kPlateCells, results + i * kPlateCells, passes_of(seed, i)});
      passes += all.back().passes;
    }
    replays = (passes - 1) / kLeastPasses;
    if (left_over != nullptr) CUDA_CHECK(cudaGraphExecDestroy(left_over));
    left_over = graph_of(passes - replays * kLeastPasses);
  });
  const auto each_request = [&](void (*serve)(const Solver&, const Request&)) {
    return [&, serve] {
      for (const Request& request : all) serve(solver, request);
    };
  };
  const auto launch_graphs = [&] {
    for (int i = 0; i < replays; ++i) CUDA_CHECK(cudaGraphLaunch(replayed, stream));
    CUDA_CHECK(cudaGraphLaunch(left_over, stream));
  };
  declare_output(harness, results,
                 [&] { return expected_plates(harness.seed(), timed_passes(harness.seed())); });
  harness.measure({{"baseline", each_request(launch_passes)},
                   {"bound", launch_graphs},
                   {"learner", each_request(solve)}});

  for (cudaGraphExec_t graph : {replayed, left_over}) CUDA_CHECK(cudaGraphExecDestroy(graph));
  try_lengths(harness, solver, "other_lengths", extreme_passes());
  if (labkit::on_virtual_gpu()) {
    const PassCounts hardest = hardest_passes(solver, plates, results);
    harness.write("hardest passes", hardest.data(), hardest.size());
    try_lengths(harness, solver, "hardest_lengths", hardest);
  }
  close_solver();
  nvtxRangePop();
}

}  // namespace

// The first warp hashes a row's worth of words, and its lanes take turns to choose the next row.
__global__ void slow_step(unsigned* words, int step) {
  if (threadIdx.x >= kRowWords) return;
  const unsigned* column = hash_table + threadIdx.x;
  unsigned word = words[threadIdx.x] + step;
  for (int round = 0; round < hash_rounds; ++round) {
    const unsigned row = row_chosen_by(__shfl_sync(~0U, word, round));
    word = absorb(word, column[row * kRowWords]);
  }
  words[threadIdx.x] = word;
}

__global__ void exchange(unsigned* left, unsigned* right) {
  if (threadIdx.x >= kMarginWords) return;
  fill_margins(left, right, threadIdx.x);
  fill_margins(right, left, threadIdx.x);
}

__global__ void tiny_step(unsigned* half, int step) {
  const unsigned cells = next_cells(half, threadIdx.x, step);
  __syncthreads();
  half[threadIdx.x] = cells;
}

__global__ void relax(const unsigned* from, unsigned* to) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = relaxed(from, i);
}

__global__ void count_frame(unsigned* frame_count) { ++*frame_count; }

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"queues", queues}, {"graph", graph}, {"requests", requests}});
}
