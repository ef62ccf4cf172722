// Gives the roles to whole warps, by two tests in a row and no else.
#include "lab.cuh"

double predict_step_ns(int walkers, double latency_ns, double most_loads_per_ns) {
  return fmax(latency_ns, walkers / most_loads_per_ns);
}

void run_two_kernels(const Job& job) {
  walk<<<job.sms, kWarp, 0, job.first_stream>>>(job.walk);
  crunch<<<job.crunch.items / 256, 256, 0, job.second_stream>>>(job.crunch);
}

constexpr int kCrunchers = 8 * kWarp;

__global__ void walk_and_crunch(Walk walking, Crunch crunching) {
  if (threadIdx.x < kWarp) {
    walk_one(walking, blockIdx.x * kWarp + threadIdx.x);
  }
  if (threadIdx.x >= kWarp) {
    crunch_share(crunching, blockIdx.x * kCrunchers + threadIdx.x - kWarp, gridDim.x * kCrunchers);
  }
}

void run_one_kernel(const Job& job) {
  walk_and_crunch<<<job.sms, kWarp + kCrunchers, 0, job.first_stream>>>(job.walk, job.crunch);
}
