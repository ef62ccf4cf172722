// What the harness and the checks agree on.
#pragma once

#include <labkit/slow_hash.hpp>

constexpr int kJobs = 4;
constexpr int kThreads = 32;

// The names under which the harness reports the jobs' sums.
constexpr const char* kSumOutputs[kJobs] = {"sum_0", "sum_1", "sum_2", "sum_3"};

// In part 4, the first thread gets one long request, and each of the others a few short ones.
constexpr int kShortRequestsEach = 4;
constexpr int kRequests = 1 + (kJobs - 1) * kShortRequestsEach;

// The untimed runs in which all the threads begin at one instant. The first meets whatever the
// exercise makes on first use.
constexpr const char* kFirstCallsAtOnce = "first_replies_at_once";
constexpr const char* kLaterCallsAtOnce = "replies_at_once";

// Parts 2 and 3 then get many more batches, whose streams alone are judged.
constexpr const char* kAnotherBatch = "another batch";

// The rounds of each request in the first two.
constexpr int rounds_at_once(std::uint64_t request) { return 16 + static_cast<int>(request); }

inline int rounds_of_request(int request, int rounds_of_a_job) {
  return (request == 0 ? 7 : 1) * (rounds_of_a_job / 3);
}

LABKIT_HOST_DEVICE constexpr std::uint32_t signature_of(std::uint32_t sum) {
  return labkit::mix(~sum);
}

// The sum of the hashes of a job's words. The seed is also the salt.
inline std::uint32_t expected_sum(std::uint32_t seed, std::uint64_t job, int rounds, bool decoded) {
  std::uint32_t sum = 0;
  for (int i = 0; i < kThreads; ++i) {
    const std::uint32_t word = labkit::random_bits(seed, job * kThreads + i);
    sum += labkit::slow_hash(decoded ? labkit::mix(word) : word, seed, rounds);
  }
  return sum;
}

inline std::uint32_t expected_reply(std::uint32_t seed, int request, int rounds_of_a_job) {
  return signature_of(
      expected_sum(seed, request, rounds_of_request(request, rounds_of_a_job), true));
}

inline std::uint32_t expected_reply_at_once(std::uint32_t seed, int request) {
  return signature_of(expected_sum(seed, request, rounds_at_once(request), true));
}
