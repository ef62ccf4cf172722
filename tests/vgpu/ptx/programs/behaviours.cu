// Kernels for the executor's own tests. Some never end or stray from their memory, so they are for
// the virtual GPU alone. A comment such as `[stray]` names a line that a test expects to be blamed.

#include <cassert>
#include <cstdio>

#define KERNEL extern "C" __global__ void

using u64 = unsigned long long;

__device__ inline u64 now() {
  u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ inline int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL spin_on_timer(u64 delay) {
  for (const u64 start = now(); now() - start < delay;) {
  }
}

KERNEL nap_on_timer(u64 delay) {
  for (const u64 end = now() + delay; now() < end;) __nanosleep(500);
}

KERNEL spin_on_cycles(u64 delay) {
  for (const unsigned start = clock64(); static_cast<unsigned>(clock64()) - start < 2 * delay;) {
  }
}

KERNEL one_thread_spins(u64 delay) {
  if (threadIdx.x == 0) {
    for (const long long start = clock64(); (clock64() - start) / 2e3 < delay / 1e3;) {
    }
  }
  __syncthreads();
}

KERNEL count_naps(u64 delay) {
  for (u64 naps = 0; naps != delay / 8192; ++naps) __nanosleep(8000);
}

__device__ __noinline__ u64 called_now() { return now(); }

KERNEL spin_through_calls(u64 delay) {
  for (const u64 start = called_now(); called_now() - start < delay;) {
  }
}

__device__ float sink;

KERNEL work_until_timer(u64 delay) {
  float value = threadIdx.x;
  for (const u64 start = now(); now() - start < delay;) value = value * 1.0001F + 0.5F;
  sink = value;
}

KERNEL work_with_time_limit(unsigned* out, int steps) {
  unsigned value = 1;
  const u64 limit = now() + 1'000'000'000;
  for (int step = 0; step < steps && now() < limit; ++step) value = value * 3 + 1;
  *out = value;
}

KERNEL wait_for_flag(volatile int* flag, u64* polls) {
  u64 count = 0;
  while (*flag == 0) ++count;  // [poll]
  *polls = count;
}

KERNEL wait_with_time_limit(int* flag, u64 limit) {
  unsigned pause = 8;
  for (const u64 start = now(); atomicAdd(flag, 0) == 0 && now() - start < limit;) {
    __nanosleep(pause);
    pause = min(2 * pause, 1024U);
  }
}

KERNEL wait_with_count_limit(volatile int* flag, int* polls, int limit) {
  int count = 0;
  while (*flag == 0 && count != limit) ++count;
  *polls = count;
}

KERNEL wait_checking_now_and_then(volatile int* flag, u64 limit) {
  const u64 start = now();
  for (int count = 1; *flag == 0; ++count) {
    if (count % 64 == 0 && now() - start > limit) return;
  }
}

KERNEL wait_together(volatile int* flag) {
  __shared__ int seen;
  do {
    __syncthreads();
    if (threadIdx.x == 0) seen = *flag;
    __syncthreads();
  } while (seen == 0);
}

KERNEL work_then_signal(volatile int* flag, int steps) {
  int value = 1;
  for (int step = 0; step < steps; ++step) value = value * value + steps;
  *flag = value | 1;
}

KERNEL endless_loop() {
  for (;;) asm volatile("");
}

KERNEL wait_on_own_shared_memory() {
  __shared__ volatile int flag;
  flag = 0;
  while (flag == 0) {  // [own flag]
  }
}

KERNEL mismatched_barriers() {
  if (threadIdx.x < 32) asm volatile("bar.sync 1;");
  asm volatile("bar.sync 2;");
}

KERNEL copy_strided(int* to, const int* from, int stride, int count) {
  const int at = thread_id();
  if (at >= count) return;
  const int value = from[at];  // [read]
  to[at * stride] = value;     // [write]
}

KERNEL gather(int* to, const int* from, const int* indices) {
  to[thread_id()] = from[indices[thread_id()]];
}

KERNEL count_and_lock(int* counter, int* lock) {
  atomicAdd(counter, 1);  // [atomic]
  atomicCAS(lock, 0, 1);
}

KERNEL index_shared(int* out, int index) {
  __shared__ int values[8];
  values[threadIdx.x] = 1;
  *out = values[index];
}

__device__ __noinline__ int descend(volatile int* depth) { return descend(depth) * *depth + 1; }

KERNEL recurse_forever(int* depth) { *depth = descend(depth); }

KERNEL call_pointer(void (*function)()) { function(); }

KERNEL fail(int how) {
  assert(how != 1);  // [assert]
  __trap();
}

KERNEL print(const char* text) {
  printf("%d %5.2f|%-4s|%lld %c %#x %*u%%\n", threadIdx.x, 3.14159, text, -1LL << 40, 'c', 255, 3,
         7);
}

KERNEL chain_of_fmas(float* out, float factor, int steps) {
  float value = threadIdx.x;
  for (int step = 0; step < steps; ++step) value = value * factor + 1;
  out[thread_id()] = value;
}

__device__ inline float repeat_fma(float value, int steps) {
  for (int step = 0; step < steps; ++step) value = value * 0.5F + 1;
  return value;
}

// The threads below `first_end` run one chain, and those from `second_begin` on another.
KERNEL two_chains(float* out, int steps, int first_end, int second_begin) {
  float value = threadIdx.x;
  if (threadIdx.x < first_end) value = repeat_fma(value, steps);
  if (threadIdx.x >= second_begin) value = repeat_fma(-value, steps);
  out[thread_id()] = value;
}

KERNEL either_chain(double* out, int steps, int first_end) {
  double value = threadIdx.x;
  if (threadIdx.x < first_end) {
    value = repeat_fma(value, steps);
  } else {
    for (int step = 0; step < steps; ++step) value = value * 0.5 + 1;
  }
  out[thread_id()] = value;
}

KERNEL chase(int* next, int steps) {
  int at = 0;
  for (int step = 0; step < steps; ++step) at = next[at];
  next[0] = at;
}

// Follows `count` chains side by side, up to four, whose cells lie 64 words apart.
KERNEL chase_several(int* next, int steps, int count) {
  int at[4] = {0, 1, 2, 3};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    for (int chain = 0; chain < 4; ++chain) {
      if (chain < count) at[chain] = next[64 * at[chain]];
    }
  }
  next[0] = at[0] + at[1] + at[2] + at[3];
}

KERNEL read_shared_strided(int* out, int stride) {
  extern __shared__ int dynamic[];
  out[threadIdx.x] = dynamic[threadIdx.x * stride];
}

extern "C" __global__ void __launch_bounds__(96) describe_me(char, double* out, short) {
  __shared__ double staged[40];
  staged[threadIdx.x] = out[1];
  __syncthreads();
  out[0] = staged[3];
}
