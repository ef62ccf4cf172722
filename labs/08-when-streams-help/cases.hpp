// The cases that the harness tries and the checks judge. The scored ones come from the seed, which
// changes with each edit of the exercise, so no table of answers can hold them.
#pragma once

#include <algorithm>
#include <labkit/dice.hpp>
#include <labkit/poison.hpp>
#include <vector>

#include "reference.hpp"

// Part 3. The largest prime up to the number of SMs, so that no even sharing out is exact.
inline int jobs_in_batch(int sms) {
  const auto is_prime = [](int number) {
    for (int factor = 2; factor * factor <= number; ++factor) {
      if (number % factor == 0) return false;
    }
    return true;
  };
  while (!is_prime(sms)) --sms;
  return sms;
}

// A batch that is not timed, with more jobs than any GPU has SMs.
constexpr int kJobsOfBigBatch = 1031;
constexpr int kRoundsOfBigBatch = 2;
constexpr const char* kBigBatch = "hashes of a bigger batch";

// Part 1. The examples come first: the check prints them, and they earn nothing.
constexpr int kExampleShapes = 4;
constexpr int kScoredShapes = 200;

struct Shape {
  Sm sm;
  Block block;
};

// A shape whose SM runs out of `limit` while it still has room in each other way.
inline Shape shape_held_by(Limit limit, bool asks_for_shared, bool has_reserve,
                           labkit::Dice& dice) {
  constexpr int kKiB = 1024;
  const Block block{128 * dice.between(1, 2), 8 * dice.between(2, 6),
                    asks_for_shared ? kKiB * dice.between(1, 8) : 0};
  const int reserve = has_reserve ? kKiB * dice.between(2, 3) : 0;
  const int blocks = dice.between(2, 12);
  const auto room = [&](Limit resource) {
    return resource == limit ? blocks : blocks + dice.between(1, 4);
  };
  return {
      {.threads = room(Limit::threads) * block.threads,
       .registers = room(Limit::registers) * block.threads * block.registers_per_thread,
       .shared_bytes = room(Limit::shared_memory) * std::max(kKiB, block.shared_bytes + reserve),
       .block_slots = room(Limit::block_slots),
       .reserved_shared_bytes = reserve},
      block};
}

// The examples are on the GPU's own SM, and the others on made-up ones. Blocks have only sizes that
// the hardware does not round up, so that plain division is exact.
inline std::vector<Shape> shapes_to_fit(std::uint32_t seed, const Sm& own) {
  constexpr int kKiB = 1024;
  std::vector<Shape> shapes = {
      {own, {256, 24, 0}}, {own, {256, 128, 0}}, {own, {128, 16, 19 * kKiB}}, {own, {32, 16, 0}}};
  labkit::Dice dice(seed);
  // Whatever the seed, each resource is the only limit, with and without each use of shared memory.
  for (const Limit limit :
       {Limit::threads, Limit::registers, Limit::shared_memory, Limit::block_slots}) {
    for (const bool asks_for_shared : {false, true}) {
      for (const bool has_reserve : {false, true}) {
        if (limit == Limit::shared_memory && !asks_for_shared && !has_reserve) continue;
        shapes.push_back(shape_held_by(limit, asks_for_shared, has_reserve, dice));
      }
    }
  }
  const auto add = [&](const Block& block) {
    shapes.push_back({{.threads = 512 * dice.between(2, 5),
                       .registers = 32768 * dice.between(2, 3),
                       .shared_bytes = 4 * kKiB * dice.between(16, 64),
                       .block_slots = 8 * dice.between(2, 4),
                       .reserved_shared_bytes = kKiB * dice.between(0, 1)},
                      block});
  };
  while (shapes.size() < kExampleShapes + kScoredShapes) {
    // Four at a time, each likely to run out of a different resource.
    add({128 * dice.between(1, 8), 8 * dice.between(2, 4), dice.between(0, 2) * kKiB});
    add({128 * dice.between(1, 4), 8 * dice.between(5, 16), dice.between(0, 8) * kKiB});
    add({128 * dice.between(1, 2), 8 * dice.between(2, 6), dice.between(9, 48) * kKiB});
    add({32 * dice.between(1, 2), 8 * dice.between(2, 4), dice.between(0, 2) * kKiB});
  }
  shapes.resize(kExampleShapes + kScoredShapes);
  return shapes;
}

// Part 2. A workload is `jobs` equal grids, each of `percent` of the blocks that the GPU holds.
struct Workload {
  int jobs;
  int percent;
  const char* kind;  // What the check says of a scored one that was predicted wrongly.

  int blocks(int at_once) const { return at_once * percent / 100; }
};

constexpr int kExampleWorkloads = 2;

inline std::vector<Workload> workloads(std::uint32_t seed) {
  labkit::Dice dice(seed);
  return {{4, 25, ""},
          {2, 150, ""},
          {dice.between(3, 4), dice.between(10, 24), "jobs that all fit on the GPU together"},
          {3, dice.between(38, 55), "jobs that fit on the GPU alone, but not all together"},
          {dice.between(2, 3), 100, "jobs that fill the GPU exactly"},
          {dice.between(3, 4), dice.between(103, 112), "jobs that do not fit on the GPU alone"}};
}

// A few measured workloads cannot show that a rule holds between them, or on other GPUs.
struct MadeUpWorkload {
  int jobs;
  int blocks_per_job;
  int blocks_at_once;
};

inline std::vector<MadeUpWorkload> made_up_workloads(std::uint32_t seed) {
  constexpr int kCount = 500;
  labkit::Dice dice(~seed);
  std::vector<MadeUpWorkload> all(kCount);
  for (MadeUpWorkload& workload : all) {
    const int at_once = dice.between(32, 2000);
    workload = {dice.between(2, 8), at_once * dice.between(5, 400) / 100, at_once};
  }
  return all;
}

// Part 5. The accounts' keys lie in one array: in a timed call, one after another.
constexpr int kAccountKeys = 16384;
constexpr int kAccountRounds = 96000;  // At scale 1.

struct AccountPlan {
  int first_key;
  int count;
  std::uint32_t salt;
};

// Most accounts have a few keys, and two, anywhere in the list, share the rest.
inline std::vector<AccountPlan> account_plans(std::uint32_t seed, int keys = kAccountKeys) {
  labkit::Dice dice(seed);
  std::vector<AccountPlan> plans(kAccounts);
  int left = keys;
  for (AccountPlan& plan : plans) {
    plan.count = dice.between(1, 24);
    plan.salt = static_cast<std::uint32_t>(dice.between(1, 1 << 30));
    left -= plan.count;
  }
  const int share = left * dice.between(40, 60) / 100;
  plans[dice.between(0, kAccounts / 2 - 1)].count += share;
  plans[dice.between(kAccounts / 2, kAccounts - 1)].count += left - share;
  for (int i = 1; i < kAccounts; ++i) {
    plans[i].first_key = plans[i - 1].first_key + plans[i - 1].count;
  }
  return plans;
}

// The account that has that key, or else the next one after it.
inline const AccountPlan& account_at(const std::vector<AccountPlan>& plans, int key) {
  const auto ends_before_key = [key](const AccountPlan& plan) {
    return plan.first_key + plan.count <= key;
  };
  return *std::partition_point(plans.begin(), plans.end(), ends_before_key);
}

inline std::vector<AccountPlan> equal_account_plans(std::uint32_t seed, int keys_each) {
  std::vector<AccountPlan> plans = account_plans(seed);
  for (int i = 0; i < kAccounts; ++i) plans[i] = {i * keys_each, keys_each, plans[i].salt};
  return plans;
}

// After the timed calls come two series of calls, with no wait between them. A series is one list
// of plans, call after call, and each call's keys lie after those of the call before.
constexpr int kRoundsOfSeries = 2;

inline int keys_in(const std::vector<AccountPlan>& plans) {
  return plans.empty() ? 0 : plans.back().first_key + plans.back().count;
}

// Accounts need not lie side by side, so most of these have a gap before them.
inline void append_call(std::vector<AccountPlan>& series, const std::vector<AccountPlan>& call) {
  for (const AccountPlan& plan : call) {
    const int gap = static_cast<int>(plan.salt % 3);
    series.push_back({keys_in(series) + gap, plan.count, plan.salt});
  }
}

// The handout's limits on an account, and on a call.
constexpr int kMostKeysOfAccount = 20'000;
constexpr int kMostKeysOfCall = 286'000;

// Fewer keys than a timed call has, then more, with the biggest account that there can be, and then
// the most of all, which is more than an H100 has room for threads.
inline std::vector<AccountPlan> calls_of_other_sizes(std::uint32_t seed) {
  std::vector<AccountPlan> series;
  append_call(series, account_plans(seed + 1, kAccountKeys / 2 + 1));
  std::vector<AccountPlan> with_biggest = account_plans(seed + 2, kAccountKeys / 2);
  with_biggest.back().count = kMostKeysOfAccount;
  append_call(series, with_biggest);
  append_call(series, equal_account_plans(seed + 3, kMostKeysOfCall / kAccounts));
  return series;
}

// The handout's limit on a ring of tables.
constexpr int kMostTables = 16;
// A ring that waits too seldom may by chance wait anywhere in its first lap. Two more laps show it.
constexpr int kCallsInARow = 3 * kMostTables;

// The names of the two series, which a learner reads if a hash is wrong.
constexpr const char* kOtherSizes = "hashes of untimed calls of other sizes";
constexpr const char* kSmallCalls = "hashes of many small calls with no wait between them";

inline std::vector<AccountPlan> small_calls(std::uint32_t seed, int calls) {
  std::vector<AccountPlan> series;
  for (int call = 0; call < calls; ++call) {
    append_call(series, equal_account_plans(seed + 4 + call, 1));
  }
  return series;
}

inline std::uint32_t expected_hash(std::uint32_t seed, const std::vector<AccountPlan>& plans,
                                   std::size_t key, int rounds) {
  const AccountPlan& account = account_at(plans, static_cast<int>(key));
  if (static_cast<int>(key) < account.first_key) return labkit::kPoisonWord;
  return salted_stretch(labkit::random_bits(seed, key), account.salt, rounds);
}
