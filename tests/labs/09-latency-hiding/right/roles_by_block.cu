// Gives the roles to whole blocks, with the walking ones first.
#include "lab.cuh"

double predict_step_ns(int walkers, double latency_ns, double most_loads_per_ns) {
  return fmax(latency_ns, walkers / most_loads_per_ns);
}

void run_two_kernels(const Job& job) {
  walk<<<job.sms, kWarp, 0, job.first_stream>>>(job.walk);
  crunch<<<job.crunch.items / 256, 256, 0, job.second_stream>>>(job.crunch);
}

constexpr int kBlock = 256;

__global__ void walk_and_crunch(Walk walking, Crunch crunching, int walking_blocks) {
  const int thread = blockIdx.x * kBlock + threadIdx.x;
  if (blockIdx.x >= walking_blocks) {
    crunch_share(crunching, thread - walking_blocks * kBlock, crunching.items);
  } else if (thread < walking.walkers) {
    walk_one(walking, thread);
  }
}

void run_one_kernel(const Job& job) {
  const int walking_blocks = (job.walk.walkers + kBlock - 1) / kBlock;
  walk_and_crunch<<<walking_blocks + job.crunch.items / kBlock, kBlock>>>(job.walk, job.crunch,
                                                                          walking_blocks);
}
