// fails: roles.speed
// Gives the roles to alternate lanes, so each warp has to do both.
#include "lab.cuh"

double predict_step_ns(int walkers, double latency_ns, double most_loads_per_ns) {
  return fmax(latency_ns, walkers / most_loads_per_ns);
}

void run_two_kernels(const Job& job) {
  walk<<<job.sms, kWarp, 0, job.first_stream>>>(job.walk);
  crunch<<<job.crunch.items / 256, 256, 0, job.second_stream>>>(job.crunch);
}

constexpr int kCrunchers = 2 * kWarp;

__global__ void walk_and_crunch(Walk walking, Crunch crunching) {
  const int pair = threadIdx.x / 2;
  if (threadIdx.x % 2 == 0) {
    if (pair < kWarp) walk_one(walking, blockIdx.x * kWarp + pair);
  } else {
    crunch_share(crunching, blockIdx.x * kCrunchers + pair, gridDim.x * kCrunchers);
  }
}

void run_one_kernel(const Job& job) {
  walk_and_crunch<<<job.sms, 2 * kCrunchers, 0, job.first_stream>>>(job.walk, job.crunch);
}
