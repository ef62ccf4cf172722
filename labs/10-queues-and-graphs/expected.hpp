// The seeded inputs, and the same work done on the host.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "reference.hpp"

using Words = std::vector<std::uint32_t>;

inline Words seeded_words(std::uint32_t seed, std::size_t count) {
  Words words(count);
  labkit::fill_random(words.data(), count, seed);
  return words;
}

// Part 1.
constexpr std::size_t kChainWords = std::size_t{kChains} * kRowWords;

inline void hash_row(std::uint32_t* words, int step, int rounds) {
  for (int i = 0; i < kRowWords; ++i) words[i] += step;
  for (int round = 0; round < rounds; ++round) {
    const std::uint32_t row = row_chosen_by(words[round % kRowWords]);
    for (int i = 0; i < kRowWords; ++i)
      words[i] = absorb(words[i], table_word(row * kRowWords + i));
  }
}

inline Words expected_hashes(std::uint32_t seed, int rounds) {
  Words words = seeded_words(seed, kChainWords);
  for (std::size_t first = 0; first < words.size(); first += kRowWords) {
    for (int step = 0; step < kChainSteps; ++step) hash_row(&words[first], step, rounds);
  }
  return words;
}

// Part 2. The state is the left half, the right half, and then the count of frames.
constexpr std::size_t kStateWords = 2 * kThreads + 1;

inline void step_half(std::uint32_t* half, int step) {
  std::array<std::uint32_t, kThreads> next{};
  for (unsigned i = 0; i < kThreads; ++i) next[i] = next_cells(half, i, step);
  std::copy(next.begin(), next.end(), half);
}

inline Words expected_state(std::uint32_t seed) {
  Words state = seeded_words(seed, kStateWords);
  std::uint32_t* left = state.data();
  std::uint32_t* right = left + kThreads;
  for (int frame = 0; frame < kFrames; ++frame) {
    for (int i = 0; i < kMarginWords; ++i) {
      fill_margins(left, right, i);
      fill_margins(right, left, i);
    }
    for (int step = 0; step < kFrameSteps; ++step) {
      step_half(left, step);
      step_half(right, step);
    }
    ++state.back();
  }
  return state;
}

// Part 3. The requests' plates lie one after another, and so do their results.
constexpr int kRequests = 3;  // Those that are timed.

// Each request draws from its own stretch of the range, so that a design which suits only short
// requests never passes by luck. Odd and even counts take turns, as they end in different scratch
// plates.
inline int passes_of(std::uint32_t seed, int request) {
  constexpr int kPairsEach = (kMostPasses - kLeastPasses) / 2 / kRequests;
  const auto pairs = request * kPairsEach + labkit::random_bits(~seed, request) % kPairsEach;
  return kLeastPasses + 2 * static_cast<int>(pairs) + request % 2;
}

using PassCounts = std::vector<int>;

inline PassCounts timed_passes(std::uint32_t seed) {
  PassCounts passes(kRequests);
  for (int request = 0; request < kRequests; ++request) passes[request] = passes_of(seed, request);
  return passes;
}

// Tried once, untimed: the ends of the range.
inline PassCounts extreme_passes() {
  return {kMostPasses, kMostPasses - 1, kLeastPasses, kLeastPasses + 1};
}

constexpr int kMostLaunches = 100;  // For one request.

inline Words seeded_plates(std::uint32_t seed, std::size_t requests) {
  Words plates = seeded_words(seed, requests * kPlateCells);
  for (std::uint32_t& temperature : plates) temperature /= 4;  // So that four can be added.
  return plates;
}

inline Words expected_plates(std::uint32_t seed, const PassCounts& passes) {
  Words plates = seeded_plates(seed, passes.size());
  std::array<std::uint32_t, kPlateCells> next{};
  for (std::size_t request = 0; request < passes.size(); ++request) {
    std::uint32_t* plate = &plates[std::size_t{kPlateCells} * request];
    for (int pass = 0; pass < passes[request]; ++pass) {
      for (unsigned i = 0; i < kPlateCells; ++i) next[i] = relaxed(plate, i);
      std::copy(next.begin(), next.end(), plate);
    }
  }
  return plates;
}
