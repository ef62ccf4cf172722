// Kernels that are bound by one limit, alone and in pairs. Prints "NAME MICROSECONDS" for each.
//
//   limits arithmetic|bandwidth|chases|mixed|pairs SAMPLES
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "workloads.cuh"

namespace {

constexpr int kSms = 132;
constexpr unsigned kFloats = 32 * kMiB;  // Well beyond the L2 cache.
int samples = 1;

template <class Issue>
void time(const char* name, Issue issue) {
  std::printf("%s %.1f\n", name, median_of(samples, [&] { return elapsed_us(issue); }));
}

// Loads the kernel before it is timed.
template <class... Parameters, class... Arguments>
void time(const char* name, void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
          Arguments... arguments) {
  preload(kernel);
  time(name, [&] { kernel<<<blocks, threads>>>(arguments...); });
}

void arithmetic() {
  auto* floats = on_device<float>(8 * 1024);
  auto* doubles = on_device<double>(8 * 1024);
  auto* integers = on_device<unsigned>(8 * 1024);
  time("float_rate", multiply_add<float, 4>, 2, 1024, floats, 10'000, 0.5F);
  time("float_rate_one_chain", multiply_add<float, 1>, 2, 1024, floats, 40'000, 0.5F);
  time("float_rate_one_warp", multiply_add<float, 8>, 1, 32, floats, 40'000, 0.5F);
  time("double_rate", multiply_add<double, 4>, 2, 512, doubles, 10'000, 0.5);
  time("integer_rate", multiply_add<unsigned, 4>, 2, 512, integers, 10'000, 7U);
  time("sine_rate", sines<4>, 2, 256, floats, 5'000);
  time("float_latency", multiply_add<float, 1>, 4, 32, floats, 100'000, 0.5F);
  time("double_latency", multiply_add<double, 1>, 4, 64, doubles, 50'000, 0.5);
  time("integer_latency", multiply_add<unsigned, 1>, 4, 32, integers, 100'000, 7U);
  time("sine_latency", sines<1>, 4, 32, floats, 10'000);
  time("division_latency", roots_and_quotients, 4, 32, floats, 5'000);
}

void bandwidth() {
  auto *a = on_device<float>(kFloats), *b = on_device<float>(kFloats);
  auto *wide_a = reinterpret_cast<float4*>(a), *wide_b = reinterpret_cast<float4*>(b);
  cudaMemset(a, 0, kFloats * sizeof(float)), cudaMemset(b, 0, kFloats * sizeof(float));
  time("copy_wide", stream_copy<float4>, 8 * kSms, 256, wide_b, wide_a, kFloats / 4);
  time("copy_narrow", stream_copy<float>, 8 * kSms, 256, b, a, kFloats);
  time("copy_half_occupied", stream_copy<float>, kSms, 1024, b, a, kFloats);
  time("copy_few_warps", stream_copy<float>, kSms, 128, b, a, kFloats);
  time("saxpy", saxpy, kFloats / 256, 256, b, a);
  time("saxpy_small_blocks", saxpy, kFloats / 64 / 2, 64, b, a);
  auto* mapped = reinterpret_cast<float*>(pinned(8 * kMiB));
  time("read_mapped", stream_copy<float>, 2 * kSms, 1024, b, mapped, 2 * kMiB);
  time("write_mapped", stream_copy<float>, 2 * kSms, 1024, mapped, a, 2 * kMiB);
}

unsigned* linked_table(unsigned size) {
  auto* table = on_device<unsigned>(size);
  link_table<<<8 * kSms, 256>>>(table, size);
  return table;
}

// Each sample starts elsewhere, so that it finds nothing in the cache.
void time_chase(const char* name, const unsigned* table, unsigned size, int blocks, int threads,
                int steps) {
  static auto* out = on_device<unsigned>(kSms * 1024);
  static unsigned offset = 0;
  time(name, [&] { chase<<<blocks, threads>>>(out, table, size, steps, offset += kSms * 1024); });
}

void chases() {
  preload(chase);
  const auto* table = linked_table(2 * kFloats);
  time_chase("chase_one_thread", table, 2 * kFloats, 1, 1, 1000);
  time_chase("chase_one_warp", table, 2 * kFloats, 1, 32, 500);
  time_chase("chase_every_sm", table, 2 * kFloats, kSms, 32, 300);
  time_chase("chase_busy", table, 2 * kFloats, kSms, 128, 200);
  time_chase("chase_saturated", table, 2 * kFloats, kSms, 1024, 50);
  time_chase("chase_in_l2", linked_table(kMiB / 4), kMiB / 4, 1, 32, 5000);
  time_chase("chase_in_l1", linked_table(kKiB), kKiB, 1, 1, 10'000);
}

void mixed() {
  auto *a = on_device<float>(kFloats), *b = on_device<float>(kFloats);
  cudaMemset(a, 0, kFloats * sizeof(float));
  time("tiled_product", tiled_product, dim3(2, 2), dim3(kTile, kTile), b, a, 4096);
  time("block_sums", block_sums, kFloats / 256, 256, b, a);
  time("stencil", stencil, dim3(4096 / 32, 8190 / 8), dim3(32, 8), b, a, 4096);
  time("naive_transpose", transpose, dim3(4096 / 32, 4096 / 8), dim3(32, 8), b, a, 4096);
  time("one_atomic_sum", atomic_sum, 512, 256, b);
}

// A chase and a chain of FMAs, each of about 0.2 ms alone.
void pairs() {
  const auto* table = linked_table(2 * kFloats);
  auto* floats = on_device<float>(kSms * 1024);
  auto* out = on_device<unsigned>(kSms * 128);
  cudaStream_t first, second;
  cudaStreamCreate(&first), cudaStreamCreate(&second);
  const auto fma_kernel = multiply_add<float, 1>;
  preload(chase, fma_kernel);
  unsigned offset = 0;
  int threads = 1024;
  const auto loads = [&](cudaStream_t stream) {
    chase<<<kSms, 128, 0, stream>>>(out, table, 2 * kFloats, 280, offset += kSms * 128);
  };
  const auto fmas = [&](cudaStream_t stream) {
    fma_kernel<<<kSms, threads, 0, stream>>>(floats, 40'000 * 1024 / threads, 0.5F);
  };
  time("chase_then_fma", [&] { loads(first), fmas(second); });
  time("fma_then_chase", [&] { fmas(first), loads(second); });
  cudaFuncSetAttribute(chase, cudaFuncAttributePreferredSharedMemoryCarveout, 25);
  cudaFuncSetAttribute(fma_kernel, cudaFuncAttributePreferredSharedMemoryCarveout, 25);
  time("fma_then_chase_same_carveout", [&] { fmas(first), loads(second); });
  threads = 512;
  time("half_fma_then_chase", [&] { fmas(first), loads(second); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::pair<std::string_view, void (*)()> groups[] = {{"arithmetic", arithmetic},
                                                            {"bandwidth", bandwidth},
                                                            {"chases", chases},
                                                            {"mixed", mixed},
                                                            {"pairs", pairs}};
  if (argc != 3) return std::puts("usage: limits GROUP SAMPLES"), 2;
  samples = std::atoi(argv[2]);
  for (const auto& [name, run] : groups) {
    if (name == argv[1]) run();
  }
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
