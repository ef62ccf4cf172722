#include <labkit/dice.hpp>
#include <labkit/extra_case.cuh>
#include <labkit/harness.cuh>
#include <labkit/loaded_phase.cuh>
#include <set>

#include "lab.cuh"
#include "reference.hpp"

using labkit::Buffer;

namespace {

constexpr int kLongWalk = 3000;  // Steps at scale 1, for a few walkers.
constexpr int kShortWalk = 200;  // For many.
constexpr int kListSteps = 600;
constexpr int kSaturatingWalkers = 1 << 17;  // Seven times what uses up an H100's bandwidth.

// The walk is the longer job, so crunching warps that are shared out unevenly among an SM's four
// schedulers still finish before it does.
constexpr double kCrunchShare = 0.6;

__global__ void link_table(unsigned* next, unsigned last_index, Generator generator) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i <= last_index;
       i += gridDim.x * blockDim.x) {
    next[i] = (i * generator.multiplier + generator.increment) & last_index;
  }
}

__global__ void sum_in_turn(Lists lists) {
  const int threads = gridDim.x * blockDim.x;
  for (int list = blockIdx.x * blockDim.x + threadIdx.x; list < lists.count; list += threads) {
    unsigned place = lists.starts[list] & lists.last_index;
    unsigned sum = 0;
    for (int step = 0; step < lists.steps; ++step) {
      place = lists.next[place];
      sum += place;
    }
    lists.sums[list] = sum;
  }
}

// Several times the cache at any scale, so that nearly every load goes to memory.
size_t table_size(const labkit::Harness& harness) {
  const size_t cache_words = labkit::device_attribute(cudaDevAttrL2CacheSize) / sizeof(unsigned);
  size_t size = 1 << 20;
  while (size < cache_words * std::max(2, harness.scaled(8))) size *= 2;
  return size;
}

class Workload {
 public:
  explicit Workload(const labkit::Harness& harness)
      : generator(Generator::from(harness.seed())), next_(table_size(harness)) {
    link_table<<<threads / 256, 256>>>(next_, next_.size() - 1, generator);
    std::vector<unsigned> starts(input.size());
    labkit::fill_random(starts.data(), starts.size(), harness.seed());
    CUDA_CHECK(cudaMemcpy(input, starts.data(), input.bytes(), cudaMemcpyHostToDevice));

    labkit::wait_for_device();
  }

  Walk walking(int walkers, int steps) const {
    return {walkers, steps, static_cast<unsigned>(next_.size() - 1), next_, input, ends, nullptr};
  }

  Crunch crunching(int rounds) const {
    const auto* in = reinterpret_cast<const uint4*>(input.get());
    return {threads,
            rounds,
            generator.multiplier,
            generator.increment,
            in,
            reinterpret_cast<uint4*>(out.get()),
            nullptr};
  }

  void launch(const Walk& work) const {
    const int block = work.walkers > sms * 256 ? 256 : kWarp;
    walk<<<labkit::blocks_for(work.walkers, block), block, 0, stream>>>(work);
  }

  void launch(const Crunch& work) const { crunch<<<work.items / 256, 256, 0, stream>>>(work); }

  // A run with no repeats is taken off, which leaves the time of the loop alone.
  double step_ns(int walkers, int steps) const {
    return (time_ns(walking(walkers, steps)) - time_ns(walking(walkers, 0))) / steps;
  }

  // The crunching that takes kCrunchShare of this walk's time, scaled from a trial of about the
  // right size.
  Crunch crunching_to_match(const Walk& walk) const {
    const int trial_rounds = 5 * walk.steps;
    const double rounds =
        kCrunchShare * trial_rounds * time_ns(walk) / time_ns(crunching(trial_rounds));
    return crunching(std::max(1, static_cast<int>(rounds / 16)) * 16);
  }

  const Generator generator;
  const int sms = labkit::sm_count();
  const int threads = sms * labkit::threads_per_sm();
  Buffer<unsigned> input{4 * static_cast<size_t>(threads)};
  Buffer<unsigned> out{input.size()};
  Buffer<unsigned> ends{input.size()};
  labkit::Stream stream;

 private:
  template <typename Work>
  double time_ns(const Work& work) const {
    labkit::preload(walk, crunch);  // Loading waits for the GPU, which must not happen in a timer.
    labkit::empty_virtual_cache();
    const labkit::Repeats repeats{.warm_ups = 0, .samples = labkit::on_virtual_gpu() ? 1 : 5};
    return 1e6 * labkit::time_on_device(
                     stream, [&] { launch(work); }, repeats)
                     .low_ms;
  }

  Buffer<unsigned> next_;
};

// Asks about made-up devices that are as busy as this one, and converts the answers back. Their two
// limits meet at far fewer walkers or at far more, and their clocks are a little slower or much
// slower. So neither this device's figures nor any fixed threshold is of use to the rule.
void predict_by_made_up_devices(labkit::Dice& dice, Trial& trial, double latency_ns,
                                double most_loads_per_ns) {
  const double load = trial.walkers / (latency_ns * most_loads_per_ns);
  for (int device = 0; device < kMadeUpDevices; ++device) {
    const int corner = dice.between(200, 400) * (device % 2 == 0 ? 1 : 5000);
    const double slowdown = dice.between(150, 200) / (device < 2 ? 100.0 : 5.0);
    const int walkers = std::max(1, static_cast<int>(load * corner));
    const double memory_share = 1.0 * walkers / trial.walkers;
    trial.predicted_ns[device] = predict_step_ns(walkers, slowdown * latency_ns,
                                                 memory_share * most_loads_per_ns / slowdown) /
                                 slowdown;
  }
}

void predict(labkit::Harness& harness) {
  const Workload work(harness);
  const int long_walk = harness.scaled(kLongWalk);
  const int short_walk = harness.scaled(kShortWalk);
  const double latency_ns = work.step_ns(work.sms * kWarp / 2, long_walk);
  const int crowd = std::min(work.threads, kSaturatingWalkers);
  const double most_loads_per_ns = crowd / work.step_ns(crowd, short_walk);
  std::printf("  latency %.0f ns, at most %.1f loads per ns\n", latency_ns, most_loads_per_ns);
  harness.number("latency_ns", latency_ns);
  harness.number("most_loads_per_ns", most_loads_per_ns);

  // A load is a multiple of the number of walkers at which the two limits meet. The trials keep
  // clear of that corner, which real memory rounds off. The last is still near enough that a
  // rule which adds the two limits is a third too long.
  const auto seeded = [&](int index, double least, double most) {
    return least + (most - least) * labkit::random_float(harness.seed(), index);
  };
  const struct {
    const char *phase, *empty_phase;
    double load;
  } plans[] = {{"trial 1", "no steps 1", 0.0625},
               {"trial 2", "no steps 2", 4},
               {"trial 3", "no steps 3", seeded(0, 0.1, 0.17)},
               {"trial 4", "no steps 4", seeded(1, 0.2, 0.25)},
               {"trial 5", "no steps 5", seeded(2, 4.5, 6)},
               {"trial 6", "no steps 6", seeded(3, 3, 3.1)}};
  labkit::Dice dice(~harness.seed());
  std::vector<Trial> trials;
  std::vector<labkit::Phase> phases;
  for (const auto& plan : plans) {
    int walkers =
        std::clamp<double>(plan.load * latency_ns * most_loads_per_ns, 1, work.input.size());
    // A last wave that is nearly empty would be limited by latency again.
    if (walkers > work.threads) walkers -= walkers % work.threads;
    const int steps = plan.load < 1 ? long_walk : short_walk;
    Trial trial{walkers, steps, {}};
    if (trials.size() < kExampleTrials) {
      trial.predicted_ns[0] = predict_step_ns(walkers, latency_ns, most_loads_per_ns);
    } else {
      predict_by_made_up_devices(dice, trial, latency_ns, most_loads_per_ns);
    }
    trials.push_back(trial);
    phases.push_back(labkit::loaded_phase(
        plan.phase, [=, &work] { work.launch(work.walking(walkers, steps)); }));
    phases.push_back(labkit::loaded_phase(plan.empty_phase,
                                          [=, &work] { work.launch(work.walking(walkers, 0)); }));
  }
  const std::vector<labkit::Timing> timings = harness.measure(phases);
  for (size_t i = 0; i < kExampleTrials; ++i) {
    const double loop_ms = timings[2 * i].median_ms - timings[2 * i + 1].median_ms;
    std::printf("  %6d walkers: predicted %.0f ns a step, took %.0f\n", trials[i].walkers,
                trials[i].predicted_ns[0], 1e6 * loop_ms / trials[i].steps);
  }
  harness.write("trials", trials.data(), trials.size());

  std::vector<double> near_corner;
  for (const int walkers : kWalkersNearCorner) {
    near_corner.push_back(predict_step_ns(walkers, kCornerLatencyNs, kCornerLoadsPerNs));
  }
  harness.write("near the corner", near_corner.data(), near_corner.size());
}

// Tells the checks how many results no warp signed for, and how many warps did both jobs.
void report_roles(const labkit::Harness& harness, const Buffer<int>& done_by, int walkers) {
  std::vector<int> warps(done_by.size());
  CUDA_CHECK(cudaMemcpy(warps.data(), done_by, done_by.bytes(), cudaMemcpyDeviceToHost));
  harness.number("unsigned_results", std::count(warps.begin(), warps.end(), -1));
  // Neighbouring results mostly come from one warp, so this leaves few to sort.
  const auto distinct = [](auto first, auto last) {
    return std::set(first, std::unique(first, last));
  };
  const std::set<int> walking = distinct(warps.begin(), warps.begin() + walkers);
  const std::set<int> crunching = distinct(warps.begin() + walkers, warps.end());
  harness.number("walking_warps", walking.size());
  harness.number("mixed_warps", std::count_if(walking.begin(), walking.end(),
                                              [&](int warp) { return crunching.contains(warp); }));
}

void try_odd_job(labkit::Harness& harness, const Workload& work, void (*learner)(const Job&),
                 Job job) {
  job.sms = odd_sms(work.sms);
  job.walk = work.walking(job.sms * kWarp, kOddSteps);
  job.crunch = work.crunching(kOddSteps);
  job.crunch.items = job.sms * labkit::threads_per_sm();
  const OddResults odd{4 * static_cast<size_t>(job.crunch.items),
                       static_cast<size_t>(job.walk.walkers)};
  const Buffer<unsigned> results(odd.crunched_words + work.sms * kWarp);
  job.crunch.out = reinterpret_cast<uint4*>(results.get());
  job.walk.ends = results + odd.crunched_words;
  const auto run = [&] { learner(job); };
  labkit::try_extra_case(
      harness, "results_with_odd_sms", run, results.get(), results.size(),
      [&](size_t i) { return odd.expected(harness.seed(), i, job.walk.last_index); });
}

// With `done_by`, the learner's run notes there which warp gave each result.
void measure(labkit::Harness& harness, void (*learner)(const Job&), int* done_by = nullptr) {
  const Workload work(harness);
  Walk walking = work.walking(work.sms * kWarp, harness.scaled(kLongWalk));
  // With no room to spare, a walker too many is an access out of bounds.
  const Buffer<unsigned> ends(walking.walkers);
  walking.ends = ends;
  const Crunch crunching = work.crunching_to_match(walking);
  labkit::Stream second_stream;
  Job job{walking, crunching, work.sms, work.stream, second_stream};
  if (done_by) {
    job.walk.done_by = done_by;
    job.crunch.done_by = done_by + walking.walkers;
  }

  harness.number("steps", walking.steps);
  harness.number("last_index", walking.last_index);
  harness.number("rounds", crunching.rounds);
  const auto input = [&](size_t i) { return labkit::random_bits(harness.seed(), i); };
  harness.random_input(work.input);
  harness.output("walked", walking.ends, walking.walkers, [&](size_t i) {
    return work.generator.advanced(input(i), walking.steps) & walking.last_index;
  });
  harness.output("crunched", work.out.get(), work.out.size(),
                 [&](size_t i) { return work.generator.advanced(input(i), crunching.rounds); });
  const auto in_turn = [&] {
    work.launch(walking);
    work.launch(crunching);
  };
  harness.measure({labkit::loaded_phase("baseline", in_turn),
                   labkit::loaded_phase("bound", [&] { work.launch(walking); }),
                   {"learner", [&] { learner(job); }}});
  if (labkit::on_virtual_gpu()) try_odd_job(harness, work, learner, job);
}

void streams(labkit::Harness& harness) { measure(harness, run_two_kernels); }

void roles(labkit::Harness& harness) {
  const int walkers = labkit::sm_count() * kWarp;
  Buffer<int> done_by(walkers + labkit::sm_count() * labkit::threads_per_sm());
  CUDA_CHECK(cudaMemset(done_by, 0xff, done_by.bytes()));
  measure(harness, run_one_kernel, done_by);
  report_roles(harness, done_by, walkers);
}

// The sums past the last list must be left as they were.
void try_odd_lists(labkit::Harness& harness, const Workload& work, Lists lists) {
  const int room = lists.count;
  const int sms = odd_sms(work.sms);
  lists.steps = kOddSteps;
  lists.count = kListsPerThread * sms * kWarp;
  harness.number("odd_lists", lists.count);
  const auto run = [&] { sum_lists(lists, sms, work.stream); };
  labkit::try_extra_case(harness, "sums_with_odd_steps_and_sms", run, lists.sums, room, [&](int i) {
    return i < lists.count ? expected_sum(harness.seed(), i, lists.steps, lists.last_index) : ~0U;
  });
}

void lists(labkit::Harness& harness) {
  if (!harness.attempted(sum_lists)) return;
  const Workload work(harness);
  const Walk walk = work.walking(kListsPerThread * work.sms * kWarp, harness.scaled(kListSteps));
  // With no room to spare, a list too many is an access out of bounds.
  const Buffer<unsigned> starts(walk.walkers), sums(walk.walkers);
  const Lists all{walk.walkers, walk.steps, walk.last_index, walk.next, starts, sums};
  harness.number("steps", all.steps);
  harness.number("last_index", all.last_index);
  harness.number("lists", all.count);
  harness.random_input(starts);
  harness.output("sums", all.sums, all.count, [&](size_t i) {
    return expected_sum(harness.seed(), i, all.steps, all.last_index);
  });
  const auto with_threads = [&](int threads_per_block) {
    return [&, threads_per_block] {
      sum_in_turn<<<work.sms, threads_per_block, 0, work.stream>>>(all);
    };
  };
  labkit::preload(sum_in_turn);
  // The bound breaks the limit on threads, and gives each list its own.
  harness.measure({labkit::loaded_phase("baseline", with_threads(kWarp)),
                   labkit::loaded_phase("bound", with_threads(kListsPerThread * kWarp)),
                   {"learner", [&] { sum_lists(all, work.sms, work.stream); }}});
  if (labkit::on_virtual_gpu()) try_odd_lists(harness, work, all);
}

// One launch for each kind of limit, and no stopwatch to get in a profiler's way.
void profile(labkit::Harness& harness) {
  const Workload work(harness);
  work.launch(work.walking(work.sms * kWarp, harness.scaled(kLongWalk)));
  work.launch(work.walking(work.threads, harness.scaled(kShortWalk)));
  work.launch(work.crunching(harness.scaled(4 * kLongWalk)));
  labkit::wait_for_device();
  std::printf("  launched a few walkers, many walkers, and crunch\n");
}

}  // namespace

__global__ void walk(Walk work) {
  const int walker = blockIdx.x * blockDim.x + threadIdx.x;
  if (walker < work.walkers) walk_one(work, walker);
}

__global__ void crunch(Crunch work) {
  crunch_share(work, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"predict", predict},
                            {"streams", streams},
                            {"roles", roles},
                            {"lists", lists},
                            {"profile", profile}});
}
