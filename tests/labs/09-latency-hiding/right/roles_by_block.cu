// Gives the roles to whole blocks, and crunches with a smaller grid in part 2.
#include "lab.cuh"

double predict_step_ns(int walkers, double latency_ns, double most_loads_per_ns) {
  return fmax(latency_ns, walkers / most_loads_per_ns);
}

void run_two_kernels(const Job& job) {
  walk<<<job.sms, kWarp, 0, job.first_stream>>>(job.walk);
  crunch<<<2 * job.sms, 256, 0, job.second_stream>>>(job.crunch);
}

constexpr int kCrunchers = 8 * kWarp;

__global__ void walk_and_crunch(Walk walking, Crunch crunching) {
  const int half = gridDim.x / 2;
  if (blockIdx.x >= half) {
    crunch_share(crunching, (blockIdx.x - half) * kCrunchers + threadIdx.x, half * kCrunchers);
  } else if (threadIdx.x < kWarp) {
    walk_one(walking, blockIdx.x * kWarp + threadIdx.x);
  }
}

void run_one_kernel(const Job& job) {
  walk_and_crunch<<<2 * job.sms, kCrunchers, 0, job.first_stream>>>(job.walk, job.crunch);
}
