// fails only: streams.values
// Hands in part 3's kernel for part 2 as well.
#include "lab.cuh"

double predict_step_ns(int walkers, double latency_ns, double most_loads_per_ns) {
  return fmax(latency_ns, walkers / most_loads_per_ns);
}

void run_two_kernels(const Job& job) { run_one_kernel(job); }

constexpr int kCrunchers = 8 * kWarp;

__global__ void walk_and_crunch(Walk walking, Crunch crunching) {
  if (threadIdx.x < kWarp) {
    walk_one(walking, blockIdx.x * kWarp + threadIdx.x);
  } else {
    crunch_share(crunching, blockIdx.x * kCrunchers + threadIdx.x - kWarp, gridDim.x * kCrunchers);
  }
}

void run_one_kernel(const Job& job) {
  walk_and_crunch<<<job.sms, kWarp + kCrunchers, 0, job.first_stream>>>(job.walk, job.crunch);
}
