// Prints a checksum of each kernel's results. Given a folder, it also writes the results there, for
// finding where two devices differ.

#include <cstdio>
#include <limits>
#include <string>

#include "collective_kernels.cuh"
#include "control_kernels.cuh"
#include "float_kernels.cuh"
#include "integer_kernels.cuh"
#include "memory_kernels.cuh"

namespace {

u64 random_bits() {
  static u64 state = 0;
  u64 bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

template <class T>
T random_integer() {
  constexpr T kTop = T{1} << (8 * sizeof(T) - 1);
  const T awkward[] = {0, 1, 2, T(-1), T(-2), kTop, kTop - 1, 0xFFFF};
  const u64 choice = random_bits();
  if (choice % 8 == 0) return awkward[choice / 8 % 8];
  return choice % 8 < 4 ? T(random_bits()) >> choice / 8 % (8 * sizeof(T)) : T(random_bits());
}

float random_tame() { return static_cast<int>(random_bits()) * 0x1p-29F; }

template <class T>
T random_real() {
  using Limits = std::numeric_limits<T>;
  const T awkward[] = {0,
                       1,
                       0.5,
                       2.5,
                       0x1p31,
                       0x1p63,
                       65520,
                       Limits::min(),
                       Limits::min() / 8,
                       Limits::denorm_min(),
                       Limits::max(),
                       Limits::infinity(),
                       Limits::quiet_NaN()};
  const u64 choice = random_bits();
  const u64 bits = random_bits();
  T any;
  memcpy(&any, &bits, sizeof any);
  if (choice % 4 == 0) return choice & 4 ? awkward[bits % 13] : -awkward[bits % 13];
  return choice % 4 == 1 ? any : T(s64(bits)) / T(1ULL << (20 + choice / 4 % 44));
}

void fill(Inputs& inputs) {
  for (int row = 0; row < kInputs; ++row) {
    for (int thread = 0; thread < kThreads; ++thread) {
      inputs.words[row][thread] = random_integer<u32>();
      inputs.longs[row][thread] = random_integer<u64>();
      inputs.floats[row][thread] = random_real<float>();
      inputs.doubles[row][thread] = random_real<double>();
      inputs.tame[row][thread] = random_tame();
    }
  }
}

u64 checksum(const Outputs& outputs) {
  u64 hash = 0;
  const auto add = [&](u32 word) { hash = (hash ^ hash >> 29 ^ word) * 0x100000001B3 + 1; };
  for (const auto& row : outputs.words) {
    for (const u32 word : row) add(word);
  }
  for (const u32 word : outputs.scratch) add(word);
  return hash;
}

}  // namespace

int main(int argc, char** argv) {
  static Inputs inputs;
  static Outputs outputs;
  fill(inputs);
  Inputs* device_inputs;
  Lane lane;
  cudaMalloc(&device_inputs, sizeof inputs);
  cudaMalloc(&lane.out, sizeof outputs);
  cudaMemcpy(device_inputs, &inputs, sizeof inputs, cudaMemcpyHostToDevice);
  lane.in = device_inputs;

  for (const Entry& entry : entries) {
    void* arguments[] = {&lane};
    cudaMemset(lane.out, 0, sizeof outputs);
    cudaLaunchCooperativeKernel(entry.kernel, kBlocks, kBlockThreads, arguments,
                                kBlockThreads * sizeof(u32));
    cudaMemcpy(&outputs, lane.out, sizeof outputs, cudaMemcpyDeviceToHost);
    if (const cudaError_t error = cudaGetLastError()) {
      std::printf("%s: %s\n", entry.name, cudaGetErrorName(error));
      return 1;
    }
    std::printf("%s %016llx\n", entry.name, checksum(outputs));
    if (FILE* file = argc > 1 ? std::fopen((std::string(argv[1]) + '/' + entry.name).c_str(), "w")
                              : nullptr) {
      std::fwrite(&outputs, sizeof outputs, 1, file);
      std::fclose(file);
    }
  }
}
