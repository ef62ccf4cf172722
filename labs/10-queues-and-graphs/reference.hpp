// What the harness and the checks agree on.
#pragma once

#include <labkit/random.hpp>

constexpr int kThreads = 128;

// One step of any chain. The step's number goes in, so steps out of order give another result.
LABKIT_HOST_DEVICE constexpr std::uint32_t stepped(std::uint32_t word, int step) {
  return labkit::mix(word + step);
}

// Part 1.
constexpr int kChains = 32;
constexpr int kChainSteps = 3;
constexpr int kChainStepMs = 1;

inline std::uint32_t expected_chain_word(std::uint32_t seed, std::uint64_t i) {
  std::uint32_t word = labkit::random_bits(seed, i);
  for (int step = 0; step < kChainSteps; ++step) word = stepped(word, step);
  return word;
}

// Part 2. The state is the left half, the right half, and then the count of frames.
constexpr int kFrames = 4;
constexpr int kFrameSteps = 100;
constexpr int kStateWords = 2 * kThreads + 1;

inline std::uint32_t expected_state_word(std::uint32_t seed, std::uint64_t i) {
  if (i == kStateWords - 1) return labkit::random_bits(seed, i) + kFrames;
  const std::uint64_t lane = i % kThreads;
  std::uint32_t halves[] = {labkit::random_bits(seed, lane),
                            labkit::random_bits(seed, kThreads + lane)};
  for (int frame = 0; frame < kFrames; ++frame) {
    halves[1] += halves[0];
    halves[0] ^= halves[1] >> 1;
    for (std::uint32_t& word : halves) {
      for (int step = 0; step < kFrameSteps; ++step) word = stepped(word, step);
    }
  }
  return halves[i / kThreads];
}
