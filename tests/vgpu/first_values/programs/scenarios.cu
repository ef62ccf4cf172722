// Each scenario is a mistake, or a right program that looks like one. A mistake's name stands in a
// comment on the line that must be blamed.

#include <cuda_pipeline.h>

#include <cstdlib>
#include <vector>

#include "../../api/programs/scenario.cuh"

constexpr int kThreads = 256;
constexpr int kCount = 4 * kThreads;

template <class T = int>
T* fresh(size_t count = kCount) {
  T* cells = nullptr;
  OK(cudaMalloc(&cells, count * sizeof(T)));
  return cells;
}

volatile double sink;

template <class T>
void read_on_host(const T* cells, size_t count = kCount) {
  std::vector<T> values(count);
  OK(cudaMemcpy(values.data(), cells, count * sizeof(T), cudaMemcpyDefault));  // short_grid
  double total = 0;
  for (const T value : values) total += value;
  sink = total;
}

__device__ int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void fill(int* cells, int value) { cells[global_index()] = value; }

__global__ void increment(int* cells) {
  cells[global_index()] += 1;  // short_set far_end pool graph_pool device_copy pitched round_trip
}

__global__ void scale(int* out, const int* in) {
  out[global_index()] = 3 * in[global_index()];  // pinned_result host_copy chain
}

__global__ void count(int* total) {
  atomicAdd(total, 1);  // counter
}

__global__ void gather(int* out, const int* in, const int* indices) {
  const int index = indices[global_index()];  // index
  out[global_index()] = in[index & (kCount - 1)];
}

__global__ void block_sum(int* out) {
  __shared__ int total;
  atomicAdd(&total, 1);  // shared_total
  __syncthreads();
  if (threadIdx.x == 0) *out = total;
}

// Only the first `valid` cells are written. With `guarded`, the others are loaded and not used.
__global__ void warp_sum(int* out, int valid, bool guarded) {
  __shared__ int cells[32];
  if (threadIdx.x < valid) cells[threadIdx.x] = 1;
  __syncwarp();
  int sum = cells[threadIdx.x];  // shuffled
  for (int gap = 1; gap < 32; gap *= 2) {
    const int other = __shfl_down_sync(~0U, sum, gap);
    if (!guarded || threadIdx.x + gap < valid) sum += other;
  }
  if (threadIdx.x == 0) *out = sum;
}

// Lanes from 20 on skip the shuffle. With `guarded`, what comes from them is not used.
__global__ void part_of_a_warp(int* out, bool guarded) {
  const unsigned members = __ballot_sync(~0U, threadIdx.x < 20);
  if (threadIdx.x >= 20) return;
  int sum = 1;
  for (int gap = 16; gap > 0; gap /= 2) {
    const int other = __shfl_down_sync(members, sum, gap);  // absent_lane
    if (!guarded || threadIdx.x + gap < 20) sum += other;
  }
  if (threadIdx.x == 0) *out = sum;
}

// Every lane makes the shuffle, but each half of the warp names only itself.
__global__ void across_halves(int* out) {
  const unsigned half = threadIdx.x < 16 ? 0xffff : 0xffff0000;
  out[threadIdx.x] = __shfl_xor_sync(half, threadIdx.x, 16);  // outside_the_mask
}

// Each lane's unknown is its own, though one instruction loaded them all.
__global__ void difference(int* out, const int* in) {
  const int own = in[threadIdx.x];  // neighbours
  out[threadIdx.x] = own - __shfl_xor_sync(~0U, own, 1);
}

// Whichever way the flag sends a thread, what `out` holds afterwards depends on it.
__global__ void visit(int* out, const int* visited, int wanted) {
  if (visited[global_index()] == wanted) {  // store_skipped store_made
    out[global_index()] = 1;
  }
}

__global__ void halve(int* out, const unsigned* in) {
  int steps = 0;
  unsigned value = in[global_index()];  // loop_count
  for (; value > 1; value /= 3) ++steps;
  out[global_index()] = steps;
}

__noinline__ __device__ int twice(int value) { return 2 * value; }

__global__ void call_twice(int* out, const int* in) {
  out[global_index()] = twice(in[global_index()]);  // call
}

__global__ void any_set(int* out, const int* in) {
  const int any = __syncthreads_or(in[threadIdx.x]);  // vote
  if (threadIdx.x == 0) *out = any;
}

__global__ void print_first(const int* in) {
  printf("%d\n", *in);  // printed
}

__global__ void await(const volatile int* flag) {
  while (*flag == 0) continue;  // flag
}

__global__ void stage(int* out, const int* in, int valid_bytes) {
  __shared__ int tile[kThreads];
  const int at = threadIdx.x;
  __pipeline_memcpy_async(&tile[at], &in[at], 4, 4 - valid_bytes);  // async_copy
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[at] = tile[at];
}

__global__ void sync_if_set(int* out, const int* in) {
  if (*in == 0) {  // unjudged
    __syncthreads();
    out[threadIdx.x] = 1;
  }
}

struct alignas(8) Padded {
  char tag;
  int value;
};

__global__ void make_padded(Padded* items) {
  volatile Padded& item = items[global_index()];
  item.tag = 1;
  item.value = 2;
}

__global__ void move_padded(Padded* out, const Padded* in) {
  __shared__ Padded tile[kThreads];
  tile[threadIdx.x] = in[global_index()];
  __syncthreads();
  out[global_index()] = tile[kThreads - 1 - threadIdx.x];
}

struct Fields {
  unsigned low : 3;
  unsigned high : 9;
};

__global__ void set_low(Fields* items) { items[global_index()].low = 5; }
__global__ void set_high(Fields* items) { items[global_index()].high = 300; }
__global__ void add_fields(int* out, const Fields* items) {
  out[global_index()] = items[global_index()].low + items[global_index()].high;
}

__global__ void wave(float* values) {
  const float value = values[global_index()];
  if (value > 0) values[global_index()] = 0;
  values[global_index()] += sinf(value);
}

// The test of the unwritten cell comes first, and the test of its index then overrules it.
__global__ void count_positive(int* out, const volatile int* in, const volatile int* valid) {
  if (in[threadIdx.x] > 0 && threadIdx.x < *valid) atomicAdd(out, 1);
}

void short_set() {
  int* cells = fresh();
  OK(cudaMemset(cells, 0, kCount));
  for (int round = 0; round < 3; ++round) increment<<<4, kThreads>>>(cells);
  read_on_host(cells);
}

void far_end() {
  constexpr size_t kMany = size_t{1} << 33;
  int* last = fresh(kMany) + kMany - kCount;
  OK(cudaMemset(last, 0, kCount * sizeof(int) - 1));
  increment<<<4, kThreads>>>(last);
  read_on_host(last);
}

void short_grid() {
  int* cells = fresh();
  fill<<<3, kThreads>>>(cells, 1);
  read_on_host(cells);
}

void pool() {
  int* cells = nullptr;
  OK(cudaMallocAsync(&cells, kCount * sizeof(int), nullptr));
  increment<<<4, kThreads>>>(cells);
  read_on_host(cells);
}

// Only the first launch clears the graph's memory.
void graph_pool() {
  const auto stream = new_stream();
  int *scratch = nullptr, *out = fresh();
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t nodes[5];
  size_t node_count = 5;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, kCount * sizeof(int), stream));
  OK(cudaMemsetAsync(scratch, 0, kCount * sizeof(int), stream));
  increment<<<4, kThreads, 0, stream>>>(scratch);
  OK(cudaMemcpyAsync(out, scratch, kCount * sizeof(int), cudaMemcpyDefault, stream));
  OK(cudaFreeAsync(scratch, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphGetNodes(graph, nodes, &node_count));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphNodeSetEnabled(executable, nodes[1], 0));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
  read_on_host(out);
}

void device_copy() {
  int* cells = device_cells(kCount);
  OK(cudaMemcpy(cells, fresh(), kCount * sizeof(int), cudaMemcpyDefault));
  increment<<<4, kThreads>>>(cells);
  read_on_host(cells);
}

void round_trip() {
  std::vector<int> staging(kCount);
  int* cells = device_cells(kCount);
  OK(cudaMemcpy(staging.data(), fresh(), kCount * sizeof(int), cudaMemcpyDefault));
  OK(cudaMemcpy(cells, staging.data(), kCount * sizeof(int), cudaMemcpyDefault));
  increment<<<4, kThreads>>>(cells);
  read_on_host(cells);
}

/// Sets 8 rows in each of 4 slices, updates all with their gaps, and reads `width` bytes of each.
void boxes(size_t width) {
  constexpr size_t kPitch = 128, kWritten = 100;
  int* cells = fresh();
  const cudaPitchedPtr box = {cells, kPitch, kPitch, 8};
  OK(cudaMemset3D(box, 0, {kWritten, 8, 4}));
  increment<<<4, kThreads>>>(cells);
  int* packed = device_cells(kCount);
  OK(cudaMemcpy2D(packed, width, cells, kPitch, width, 32, cudaMemcpyDefault));
  read_on_host(packed);
}

void pitched() { boxes(104); }
void row_gaps() { boxes(100); }

void pinned_result() {
  int* result = nullptr;
  OK(cudaMallocHost(&result, kCount * sizeof(int)));
  scale<<<4, kThreads>>>(result, fresh());
  OK(cudaDeviceSynchronize());
  sink = result[kCount - 1];
}

/// The second half of the result is undefined. The host copies it all, and reads `count` cells.
void copy_on_host(int count) {
  int *in = fresh(), *out = fresh();
  OK(cudaMemset(in, 0, kCount / 2 * sizeof(int)));
  scale<<<4, kThreads>>>(out, in);
  std::vector<int> first(kCount);
  OK(cudaMemcpy(first.data(), out, kCount * sizeof(int), cudaMemcpyDefault));
  const std::vector<int> second = first;
  for (int at = 0; at < count; ++at) sink = second[at];
}

void host_copy() { copy_on_host(kCount / 2 + 1); }
void unread_tail() { copy_on_host(kCount / 2); }

void chain() {
  int *middle = fresh(), *total = device_cells();
  scale<<<4, kThreads>>>(middle, fresh());
  increment<<<4, kThreads>>>(middle);
  call_twice<<<1, 1>>>(total, middle);
  read_on_host(total, 1);
}

void counter() {
  int* total = fresh(1);
  count<<<4, kThreads>>>(total);
  sink = value_of(total);
}

/// Runs a kernel of one block on a zeroed output, which the host then reads.
template <class... Parameters, class... Arguments>
void run_and_read(void (*kernel)(int*, Parameters...), int threads, Arguments... arguments) {
  int* out = device_cells(kCount);
  kernel<<<1, threads>>>(out, arguments...);
  read_on_host(out);
}

void padding() {
  Padded *first = fresh<Padded>(), *second = fresh<Padded>();
  make_padded<<<4, kThreads>>>(first);
  move_padded<<<4, kThreads>>>(second, first);
  std::vector<Padded> items(kCount), copies(kCount);
  OK(cudaMemcpy(items.data(), second, kCount * sizeof(Padded), cudaMemcpyDefault));
  for (int at = 0; at < kCount; ++at) copies[kCount - 1 - at] = items[at];
  for (const Padded& item : items) EXPECT_EQ(item.tag + item.value, 3);
}

void bit_fields() {
  Fields* items = fresh<Fields>();
  set_low<<<1, kThreads>>>(items);
  set_high<<<1, kThreads>>>(items);
  run_and_read(add_fields, kThreads, items);
}

void warm_up() {
  float *values = fresh<float>(), *result = nullptr;
  OK(cudaMallocHost(&result, kCount * sizeof(float)));
  for (const bool is_warm : {false, true}) {
    if (is_warm) OK(cudaMemset(values, 0, kCount * sizeof(float)));
    wave<<<4, kThreads>>>(values);
    OK(cudaMemcpy(result, values, kCount * sizeof(float), cudaMemcpyDefault));
  }
  for (int at = 0; at < kCount; ++at) EXPECT(result[at] == 0);
}

// The host's own stores, and those of code that is not instrumented, replace what was downloaded.
void reused_on_host() {
  int values[2];
  OK(cudaMemcpy(values, fresh(), sizeof values, cudaMemcpyDefault));
  values[0] = 1;
  std::sscanf("2", "%d", &values[1]);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(values[0] + values[1], 3);
}

void overruled() {
  int *in = fresh(), *valid = fresh(1);
  fill<<<1, 100>>>(in, 1);
  fill<<<1, 1>>>(valid, 100);
  run_and_read(count_positive, kThreads, in, valid);
}

void raced() {
  int* cells = fresh();
  const auto reader = new_stream(), writer = new_stream();
  increment<<<4, kThreads, 0, reader>>>(cells);
  std::vector<int> values(kCount);
  OK(cudaMemcpyAsync(values.data(), cells, sizeof(int), cudaMemcpyDefault, reader));
  OK(cudaMemsetAsync(cells, 0, kCount * sizeof(int), writer));
  OK(cudaDeviceSynchronize());
  sink = values[0];
}

void refused() {
  int* cells = fresh();
  fill<<<1, 2 * kCount>>>(cells, 1);
  read_on_host(cells);
}

int main(int argc, char** argv) {
  constexpr int kPoison = static_cast<int>(0xcdcdcdcd);
  return run_scenarios(
      argc, argv,
      {{"short_set", short_set},
       {"far_end", far_end},
       {"short_grid", short_grid},
       {"pool", pool},
       {"graph_pool", graph_pool},
       {"device_copy", device_copy},
       {"round_trip", round_trip},
       {"pitched", pitched},
       {"pinned_result", pinned_result},
       {"host_copy", host_copy},
       {"chain", chain},
       {"counter", counter},
       {"index", [] { gather<<<4, kThreads>>>(fresh(), device_cells(kCount), fresh()); }},
       {"shared_total", [] { run_and_read(block_sum, kThreads); }},
       {"shuffled", [] { run_and_read(warp_sum, 32, 20, false); }},
       {"absent_lane", [] { run_and_read(part_of_a_warp, 32, false); }},
       {"outside_the_mask", [] { run_and_read(across_halves, 32); }},
       {"absent_lane_unused", [] { run_and_read(part_of_a_warp, 32, true); }},
       {"neighbours", [] { run_and_read(difference, 32, fresh()); }},
       {"store_skipped", [] { run_and_read(visit, kThreads, fresh(), 0); }},
       {"store_made", [] { run_and_read(visit, kThreads, fresh(), kPoison); }},
       {"loop_count", [] { run_and_read(halve, kThreads, fresh<unsigned>()); }},
       {"call", [] { run_and_read(call_twice, kThreads, fresh()); }},
       {"vote", [] { run_and_read(any_set, kThreads, fresh()); }},
       {"async_copy", [] { run_and_read(stage, kThreads, fresh(), 4); }},
       {"printed", [] { print_first<<<1, 1>>>(fresh()); }},
       {"flag", [] { await<<<1, 1>>>(fresh()); }},
       {"unjudged", [] { run_and_read(sync_if_set, kThreads, fresh()); }},
       {"raced", raced},
       {"refused", refused},
       {"row_gaps", row_gaps},
       {"unread_tail", unread_tail},
       {"guarded_shuffle", [] { run_and_read(warp_sum, 32, 20, true); }},
       {"zero_filled", [] { run_and_read(stage, kThreads, fresh(), 0); }},
       {"padding", padding},
       {"bit_fields", bit_fields},
       {"warm_up", warm_up},
       {"reused_on_host", reused_on_host},
       {"overruled", overruled}});
}
