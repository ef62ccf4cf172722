// fails only: roles.speed
// Lets every ninth lane walk, so each warp has to do both jobs, in turn.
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
  const int walker = threadIdx.x / 9;
  if (threadIdx.x % 9 == 0) {
    walk_one(walking, blockIdx.x * kWarp + walker);
  } else {
    crunch_share(crunching, blockIdx.x * kCrunchers + threadIdx.x - walker - 1,
                 gridDim.x * kCrunchers);
  }
}

void run_one_kernel(const Job& job) {
  walk_and_crunch<<<job.sms, kWarp + kCrunchers, 0, job.first_stream>>>(job.walk, job.crunch);
}
