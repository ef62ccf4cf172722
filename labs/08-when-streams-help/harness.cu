#include <cuda_occupancy.h>

#include <labkit/extra_case.cuh>
#include <labkit/harness.cuh>
#include <labkit/memory_search.hpp>

#include "cases.hpp"
#include "lab.cuh"

using labkit::Buffer;
using labkit::device_attribute;
using labkit::Nanoseconds;

namespace {

constexpr Nanoseconds kWaveTime = labkit::kMillisecond;
constexpr int kBigWaves = 10;
constexpr Nanoseconds kSmallTime = kSmallMs * labkit::kMillisecond;

// One thread watches the clock. An SM full of spinning warps would be slow to start new blocks.
__device__ void hold_block(Nanoseconds duration) {
  if (threadIdx.x == 0) labkit::wait_until(labkit::now() + duration);
  __syncthreads();
}

__global__ void wave() { hold_block(kWaveTime); }

__device__ void hold_and_write(const unsigned* in, unsigned* out, Nanoseconds duration) {
  if (threadIdx.x == blockDim.x - 1) out[blockIdx.x] = labkit::mix(in[blockIdx.x]);
  hold_block(duration);
}

__global__ void small_grid(const unsigned* in, unsigned* out) {
  hold_and_write(in, out, kSmallTime);
}

__global__ void big_grid(const unsigned* in, unsigned* out) {
  hold_and_write(in, out, kSmallTime / 2 / kBigWaves);
}

__global__ void stretch_jobs(Batch batch, int first_job) {
  stretch_key(batch, first_job + blockIdx.x, threadIdx.x);
}

__global__ void hash_one_account(Account account, int rounds) {
  const int key = blockIdx.x * blockDim.x + threadIdx.x;
  if (key < account.count) hash_key(account, key, rounds);
}

template <typename Kernel>
int blocks_at_once(Kernel kernel) {
  int per_sm = 0;
  CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel, kGridThreads, 0));
  return per_sm * labkit::sm_count();
}

bool toolkit_agrees(const Block& block, const Fit& answer) {
  cudaDeviceProp properties{};
  CUDA_CHECK(cudaGetDeviceProperties(&properties, 0));
  const cudaOccDeviceProp device(properties);
  const cudaOccDeviceState state;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = block.threads;
  kernel.numRegs = block.registers_per_thread;
  cudaOccResult result{};
  cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block.threads,
                                          block.shared_bytes);
  const int allowed[] = {result.blockLimitWarps, result.blockLimitRegs, result.blockLimitSharedMem,
                         result.blockLimitBlocks};
  return answer.blocks == result.activeBlocksPerMultiprocessor &&
         answer.blocks == allowed[static_cast<int>(answer.limit)];
}

void occupancy(labkit::Harness& harness) {
  const Sm sm{labkit::threads_per_sm(), device_attribute(cudaDevAttrMaxRegistersPerMultiprocessor),
              device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
              device_attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
              device_attribute(cudaDevAttrReservedSharedMemoryPerBlock)};
  labkit::wait_for_device();
  std::vector<Fit> answers;
  int wrong = 0;
  for (const Shape& shape : shapes_to_fit(harness.seed(), sm)) {
    answers.push_back(fit(shape.sm, shape.block));
    if (harness.standalone() && !toolkit_agrees(shape.block, fit(sm, shape.block))) ++wrong;
  }
  harness.verdict("fit", wrong == 0, std::to_string(wrong) + " block shapes differ from CUDA's");
  harness.write("fits", answers.data(), answers.size());
}

void predict(labkit::Harness& harness) {
  const int at_once = blocks_at_once(wave);
  labkit::Stream streams[kStreams];
  const std::vector<Workload> cases = workloads(harness.seed());
  std::vector<double> predictions;
  std::vector<std::string> names;
  names.reserve(2 * cases.size());  // The phases point into these.
  std::vector<labkit::Phase> phases;
  for (const Workload& workload : cases) {
    const int blocks = workload.blocks(at_once);
    predictions.push_back(predict_speedup(workload.jobs, blocks, at_once));
    for (const int count : {1, workload.jobs}) {
      names.push_back((count == 1 ? "serial " : "streams ") + std::to_string(predictions.size()));
      phases.push_back({names.back().c_str(), [=, &streams] {
                          for (int job = 0; job < workload.jobs; ++job) {
                            wave<<<blocks, kGridThreads, 0, streams[job % count]>>>();
                          }
                        }});
    }
  }
  const std::vector<labkit::Timing> timings = harness.measure(phases);
  for (int i = 0; i < kExampleWorkloads; ++i) {
    std::printf("  %d: %d jobs of %.2f GPUs each: predicted %.2fx, ran %.2fx\n", i + 1,
                cases[i].jobs, cases[i].percent / 100.0, predictions[i],
                timings[2 * i].median_ms / timings[2 * i + 1].median_ms);
  }

  harness.write("predictions", predictions.data(), predictions.size());

  predictions.clear();
  for (const auto& [jobs, blocks_per_job, room] : made_up_workloads(harness.seed())) {
    predictions.push_back(predict_speedup(jobs, blocks_per_job, room));
  }
  harness.write("made-up predictions", predictions.data(), predictions.size());
}

void try_big_batch(labkit::Harness& harness, const cudaStream_t* streams) {
  std::vector<unsigned> given(kJobsOfBigBatch * kKeysPerJob);
  labkit::fill_random(given.data(), given.size(), harness.seed());
  const Buffer<unsigned> keys(given.size()), hashes(given.size());
  CUDA_CHECK(cudaMemcpy(keys, given.data(), keys.bytes(), cudaMemcpyDefault));
  labkit::try_extra_case(
      harness, kBigBatch,
      [&] {
        run_batch({kJobsOfBigBatch, kRoundsOfBigBatch, keys, hashes}, streams);
      },
      hashes.get(), hashes.size(), [&](size_t i) { return stretch(given[i], kRoundsOfBigBatch); });
}

void batch(labkit::Harness& harness) {
  const int jobs = jobs_in_batch(labkit::sm_count());
  Buffer<unsigned> keys(jobs * kKeysPerJob), hashes(keys.size());
  const Batch work{jobs, harness.scaled(kRounds), keys, hashes};
  labkit::Stream owned[kStreams];
  const std::vector<cudaStream_t> streams(owned, owned + kStreams);
  const auto in_streams = [&](int count) {
    for (int job = 0; job < jobs; ++job) {
      stretch_jobs<<<1, kKeysPerJob, 0, streams[job % count]>>>(work, job);
    }
  };
  harness.random_input(keys);
  harness.output("hashes", hashes.get(), hashes.size(), [&](size_t i) {
    return stretch(labkit::random_bits(harness.seed(), i), work.rounds);
  });
  harness.measure({{"one stream", [&] { in_streams(1); }},
                   {"baseline", [&] { in_streams(kStreams); }},
                   {"bound", [&] { stretch_jobs<<<jobs, kKeysPerJob, 0, streams[0]>>>(work, 0); }},
                   {"learner", [&] { run_batch(work, streams.data()); }}});
  try_big_batch(harness, streams.data());
}

void order(labkit::Harness& harness) {
  const int at_once = blocks_at_once(big_grid);
  const int few = std::max(1, at_once / 32);
  const int many = kBigWaves * (at_once - 2 * few);
  Buffer<unsigned> in(2 * (few + many)), out(in.size());
  labkit::Stream streams[4];
  Grid grids[4];
  // Small and big lie by turns in memory, so that no one launch can do the work of two grids.
  int first = 0;
  for (const int i : {0, 2, 1, 3}) {
    grids[i] = {i < 2 ? small_grid : big_grid, i < 2 ? few : many, in + first, out + first,
                streams[i]};
    first += grids[i].blocks;
  }
  const auto in_order = [&](std::initializer_list<int> order) {
    for (const int i : order) {
      const Grid& grid = grids[i];
      grid.kernel<<<grid.blocks, kGridThreads, 0, grid.stream>>>(grid.in, grid.out);
    }
  };
  harness.random_input(in);
  harness.number("blocks", in.size());
  harness.output("words", out.get(), out.size(),
                 [&](size_t i) { return expected_block_word(harness.seed(), i); });
  harness.measure({{"baseline",
                    [&] {
                      in_order({2, 0, 3, 1});
                    }},
                   {"bound",
                    [&] {
                      in_order({0, 1, 2, 3});
                    }},
                   {"learner", [&] { launch_four(grids, grids + 2); }}});
}

void fill_keys(const Buffer<unsigned>& keys, unsigned seed) {
  std::vector<unsigned> values(keys.size());
  labkit::fill_random(values.data(), values.size(), seed);
  CUDA_CHECK(cudaMemcpy(keys, values.data(), keys.bytes(), cudaMemcpyHostToDevice));
}

std::vector<Account> list_of(const std::vector<AccountPlan>& plans, const unsigned* keys,
                             unsigned* hashes) {
  std::vector<Account> list;
  for (const AccountPlan& plan : plans) {
    list.push_back({keys + plan.first_key, hashes + plan.first_key, plan.count, plan.salt});
  }
  return list;
}

// Every call gets its accounts in the same array, as from a caller that has only one.
void try_series(labkit::Harness& harness, const char* name, const std::vector<AccountPlan>& plans,
                cudaStream_t stream) {
  const Buffer<unsigned> keys(keys_in(plans)), hashes(keys.size());
  fill_keys(keys, harness.seed());
  const std::vector<Account> list = list_of(plans, keys, hashes);
  std::vector<Account> accounts(kAccounts);
  const auto run = [&] {
    for (size_t first = 0; first < list.size(); first += kAccounts) {
      std::copy_n(&list[first], kAccounts, accounts.data());
      nvtxRangePushA("one call");
      hash_accounts(accounts.data(), kRoundsOfSeries, stream);
      nvtxRangePop();
    }
  };
  labkit::try_extra_case(harness, name, run, hashes.get(), hashes.size(), [&](size_t i) {
    return expected_hash(harness.seed(), plans, i, kRoundsOfSeries);
  });
}

// Of a series' calls, how many still have a table somewhere. Any table must hold its call's salts,
// and it takes two of them to rule out a likeness by chance.
int tables_kept(const std::vector<AccountPlan>& series) {
  int tables = 0;
  for (size_t first = 0; first < series.size(); first += kAccounts) {
    tables +=
        labkit::is_in_memory(series[first].salt) && labkit::is_in_memory(series[first + 1].salt);
  }
  return tables;
}

void accounts(labkit::Harness& harness) {
  if (!harness.attempted(hash_accounts)) return;
  const int rounds = harness.scaled(kAccountRounds);
  Buffer<unsigned> keys(kAccountKeys), hashes(kAccountKeys);
  labkit::Stream stream;
  std::vector<AccountPlan> plans;
  std::vector<Account> list;
  harness.inputs([&](unsigned seed) {
    fill_keys(keys, seed);
    plans = account_plans(seed);
    list = list_of(plans, keys, hashes);
  });
  harness.output("hashes", hashes.get(), hashes.size(),
                 [&](size_t i) { return expected_hash(harness.seed(), plans, i, rounds); });
  const auto launch = [&](const Account& account) {
    hash_one_account<<<labkit::blocks_for(account.count, 128), 128, 0, stream>>>(account, rounds);
  };
  // Any design must tell the GPU of the accounts, and none hashes their keys faster than if they
  // were all in one.
  Buffer<Account> uploaded(kAccounts);
  const auto bound = [&] {
    CUDA_CHECK(
        cudaMemcpyAsync(uploaded, list.data(), uploaded.bytes(), cudaMemcpyHostToDevice, stream));
    launch(Account{keys, hashes, kAccountKeys, 0});
  };
  const std::vector<labkit::Timing> timings =
      harness.measure({{"baseline", [&] { std::for_each(list.begin(), list.end(), launch); }},
                       {"bound", bound},
                       {"learner", [&] { hash_accounts(list.data(), rounds, stream); }}});
  try_series(harness, kOtherSizes, calls_of_other_sizes(harness.seed()), stream);

  // Only the virtual GPU sees a table being filled again too soon. A design that is still far too
  // slow may make hundreds of launches in each call, so it is spared a long series.
  if (!labkit::on_virtual_gpu()) return;
  const bool is_slow = timings[2].median_ms > 10 * timings[1].median_ms;
  const int calls = is_slow ? 2 : kCallsInARow;
  const std::vector<AccountPlan> series = small_calls(harness.seed(), calls);
  try_series(harness, kSmallCalls, series, stream);
  harness.number("small calls", calls);
  harness.number("tables kept", tables_kept(series));
}

}  // namespace

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"occupancy", occupancy},
                            {"predict", predict},
                            {"batch", batch},
                            {"order", order},
                            {"accounts", accounts}});
}
