// fails: roles.speed
// The first warp walks only after its share of the crunching, which ends when all the others' does.
#include "lab.cuh"

double predict_step_ns(int walkers, double latency_ns, double most_loads_per_ns) {
  return fmax(latency_ns, walkers / most_loads_per_ns);
}

void run_two_kernels(const Job& job) {
  walk<<<job.sms, kWarp, 0, job.first_stream>>>(job.walk);
  crunch<<<job.crunch.items / 256, 256, 0, job.second_stream>>>(job.crunch);
}

__global__ void walk_and_crunch(Walk walking, Crunch crunching) {
  crunch_share(crunching, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
  if (threadIdx.x < kWarp) walk_one(walking, blockIdx.x * kWarp + threadIdx.x);
}

void run_one_kernel(const Job& job) {
  walk_and_crunch<<<job.sms, 32 * kWarp, 0, job.first_stream>>>(job.walk, job.crunch);
}
