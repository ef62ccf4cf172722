// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

// Part 1. What one block of a kernel asks for.
struct Block {
  int threads;
  int registers_per_thread;
  int shared_bytes;
};

enum class Limit { threads, registers, shared_memory, block_slots };
constexpr const char* kLimitNames[] = {"threads", "registers", "shared memory", "block slots"};

struct Fit {
  int blocks;   // How many an SM holds at once.
  Limit limit;  // What stops it from holding one more. In a tie, either will do.
};

// Sizes that the hardware does not round up, so that plain division is exact.
constexpr int kShapeCount = 8;
constexpr Block kShapes[kShapeCount] = {
    {256, 24, 0},     {256, 128, 0},    {128, 32, 40 * 1024}, {32, 16, 0},
    {1024, 16, 4096}, {128, 168, 8192}, {128, 16, 19 * 1024}, {512, 72, 32 * 1024},
};

// Part 2. A workload is `jobs` equal grids, each of `quarters` / 4 of what the GPU holds at once.
struct Workload {
  int jobs;
  int quarters;
};
constexpr int kWorkloadCount = 5;
constexpr Workload kWorkloads[kWorkloadCount] = {{4, 1}, {3, 2}, {4, 3}, {2, 4}, {4, 5}};

// Part 3. Each job stretches kKeysPerJob keys, by hashing each one many times over.
constexpr int kKeysPerJob = 128;

LABKIT_HOST_DEVICE inline std::uint32_t stretch(std::uint32_t key, int rounds) {
  for (int round = 0; round < rounds; ++round) key = labkit::mix(key);
  return key;
}

constexpr int kRounds = 8000;  // At scale 1.

// Part 4. Each block of the four grids writes one word.
constexpr int kSmallMs = 2;
constexpr int kGridThreads = 512;

inline std::uint32_t expected_block_word(std::uint32_t seed, std::uint64_t i) {
  return labkit::mix(labkit::random_bits(seed, i));
}
