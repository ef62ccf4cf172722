// Seeded random stream programs, timed from idle to idle. Prints "SEED MICROSECONDS" for each.
//
//   random_streams FIRST_SEED SEEDS SAMPLES     with 0 samples, it lists each program instead
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "timing.cuh"

namespace {

constexpr int kMostStreams = 12;  // Besides the legacy stream, which is number 0.
constexpr int kEvents = 4;
constexpr int kBufferBytes = 8 * kMiB;
constexpr int kSms = 132;

// SplitMix64, because the standard distributions differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  int between(int low, int high) {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return low + static_cast<int>((bits ^ (bits >> 31)) % (high - low + 1));
  }
  bool percent(int chance) { return between(0, 99) < chance; }
  int one_of(std::initializer_list<int> values) {
    return values.begin()[between(0, static_cast<int>(values.size()) - 1)];
  }

 private:
  std::uint64_t state_;
};

enum class Action { kernel, upload, download, copy, set, record, wait, sync, free };
constexpr const char* kActionNames[] = {"kernel", "upload", "download", "copy", "set",
                                        "record", "wait",   "sync",     "free"};

struct Step {
  Action action = Action::kernel;
  int stream = 0;
  int amount = 0;  // Blocks, bytes, or an event's number.
  int threads = 0;
  int shared_bytes = 0;
  int microseconds = 0;
};

struct StreamPlan {
  int flags = 0;
  int priority = 0;
};

struct Program {
  std::vector<StreamPlan> streams;
  std::vector<Step> steps;
};

Step random_kernel(Random& random, int stream) {
  Step step{.stream = stream};
  step.threads = random.one_of({32, 64, 128, 256, 256, 512, 768, 1024});
  step.shared_bytes = kKiB * random.one_of({0, 0, 0, 0, 0, 1, 4, 8, 16, 32, 48});
  const int most_blocks = random.one_of({1, 16, kSms, kSms, 2 * kSms, 4 * kSms, 8 * kSms});
  step.amount = random.percent(30) ? most_blocks : random.between(1, most_blocks);
  step.microseconds = random.between(50, most_blocks > 2 * kSms ? 300 : 1000);
  return step;
}

Step random_step(Random& random, int streams) {
  const int stream = random.percent(3) ? 0 : random.between(1, streams);
  const int bytes = 4 * kKiB * random.between(1, kBufferBytes / (4 * kKiB));
  const int event = random.between(0, kEvents - 1);
  const int draw = random.between(0, 99);
  if (draw < 56) return random_kernel(random, stream);
  if (draw < 65) return {Action::upload, stream, bytes};
  if (draw < 74) return {Action::download, stream, bytes};
  if (draw < 76) return {Action::copy, stream, bytes / 2};
  if (draw < 78) return {Action::set, stream, bytes};
  if (draw < 87) return {Action::record, stream, event};
  if (draw < 96) return {Action::wait, stream, event};
  return {draw < 98 ? Action::sync : Action::free, stream};
}

Program random_program(int seed) {
  Random random(seed);
  Program program;
  program.streams.resize(random.between(2, kMostStreams));
  for (auto& stream : program.streams) {
    stream.flags = random.one_of({cudaStreamDefault, cudaStreamNonBlocking});
    stream.priority = random.one_of({0, 0, 0, 0, -1, -3, -5});
  }
  program.steps.resize(random.between(8, 32));
  for (auto& step : program.steps) step = random_step(random, program.streams.size());
  return program;
}

void list(int seed, const Program& program) {
  std::printf("program %d\n", seed);
  for (const auto& stream : program.streams) {
    std::printf("stream %d %d\n", stream.flags, stream.priority);
  }
  for (const auto& step : program.steps) {
    std::printf("%s %d %d %d %d %d\n", kActionNames[static_cast<int>(step.action)], step.stream,
                step.amount, step.threads, step.shared_bytes, step.microseconds);
  }
}

class Player {
 public:
  double time_us(const Program& program) {
    streams_.assign(1, nullptr);
    for (const auto& plan : program.streams) {
      cudaStreamCreateWithPriority(&streams_.emplace_back(), plan.flags, plan.priority);
    }
    for (auto& event : events_) {
      cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
      cudaEventRecord(event);
    }
    for (const auto& step : program.steps) {
      if (step.action == Action::free) scratch_.push_back(on_device(4 * kKiB));
    }
    const double us = elapsed_us([&] {
      for (const auto& step : program.steps) play(step);
    });
    for (const auto event : events_) cudaEventDestroy(event);
    for (size_t i = 1; i < streams_.size(); ++i) cudaStreamDestroy(streams_[i]);
    return us;
  }

 private:
  void play(const Step& step) {
    const auto stream = streams_[step.stream];
    // Each stream has its own bytes, so that no program has a race.
    char* host = host_ + step.stream * kBufferBytes;
    char* device = device_ + step.stream * kBufferBytes;
    const auto copy = [&](char* to, const char* from) {
      cudaMemcpyAsync(to, from, step.amount, cudaMemcpyDefault, stream);
    };
    switch (step.action) {
      case Action::kernel:
        hold<<<step.amount, step.threads, step.shared_bytes, stream>>>(step.microseconds);
        break;
      case Action::upload: copy(device, host); break;
      case Action::download: copy(host, device); break;
      case Action::copy: copy(device + kBufferBytes / 2, device); break;
      case Action::set: cudaMemsetAsync(device, 0, step.amount, stream); break;
      case Action::record: cudaEventRecord(events_[step.amount], stream); break;
      case Action::wait: cudaStreamWaitEvent(stream, events_[step.amount]); break;
      case Action::sync: cudaStreamSynchronize(stream); break;
      case Action::free:
        cudaFree(scratch_.back());
        scratch_.pop_back();
        break;
    }
  }

  char* host_ = pinned((kMostStreams + 1) * kBufferBytes);
  char* device_ = on_device((kMostStreams + 1) * kBufferBytes);
  // Keeps the driver's page of small allocations mapped, whose cost to unmap varies widely.
  char* anchor_ = on_device(4 * kKiB);
  std::vector<cudaStream_t> streams_;
  std::vector<char*> scratch_;
  cudaEvent_t events_[kEvents] = {};
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return std::puts("usage: random_streams FIRST_SEED SEEDS SAMPLES"), 2;
  const int first = std::atoi(argv[1]), end = first + std::atoi(argv[2]);
  const int samples = std::atoi(argv[3]);
  if (samples == 0) {
    for (int seed = first; seed < end; ++seed) list(seed, random_program(seed));
    return 0;
  }
  Player player;
  preload(hold);
  for (int seed = first; seed < end; ++seed) {
    const auto program = random_program(seed);
    std::printf("%d %.0f\n", seed, median_of(samples, [&] { return player.time_us(program); }));
  }
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
