// Threads and clocks. "// KIND: SCENARIO" marks a line to blame, and "// clean: SCENARIO" a
// scenario that checks itself and has no fault.
#include <omp.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <chrono>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "scenario.cuh"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// One thread fills and waits, then signals; another awaits that, and reads in its own stream.
template <class Signal, class Await>
void hand_over(Signal signal, Await await) {
  int* data = on_device();
  int* result = pinned();
  std::thread consumer([&] {
    await();
    add_one<<<1, kCount, 0, cudaStreamPerThread>>>(data, result);  // stream-race: by_sleeping
    cudaStreamSynchronize(cudaStreamPerThread);
  });
  const cudaStream_t stream = make_stream();
  busy<<<1, 1, 0, stream>>>(kMillisecond);
  fill<<<1, kCount, 0, stream>>>(data, 3);
  cudaStreamSynchronize(stream);
  signal();
  consumer.join();
  REQUIRE(result[kCount - 1] == 4);
}

void by_sleeping() {
  std::latch done(1);
  hand_over([&] { done.count_down(); },
            [&] { is_fixed ? done.wait() : std::this_thread::sleep_for(1s); });
}

// clean: by_every_primitive
void by_every_primitive() {
  std::mutex mutex;
  std::condition_variable changed;
  bool done = false;
  hand_over([&] { (std::lock_guard(mutex), done = true), changed.notify_one(); },
            [&] {
              std::unique_lock lock(mutex);
              changed.wait(lock, [&] { return done; });
            });
  std::promise<void> promise;
  hand_over([&] { promise.set_value(); }, [&] { promise.get_future().wait(); });
  std::atomic<int> flag = 0;
  hand_over([&] { flag = 1; },
            [&] {
              while (flag != 1) continue;
            });
  hand_over([&] { flag = 2, flag.notify_all(); }, [&] { flag.wait(1); });
  hand_over([&] { flag = 0; },
            [&] {
              while (flag.exchange(2) != 0) std::this_thread::yield();
            });
  std::barrier barrier(2);
  hand_over([&] { barrier.arrive_and_wait(); }, [&] { barrier.arrive_and_wait(); });
  std::binary_semaphore semaphore(0);
  hand_over([&] { semaphore.release(); }, [&] { semaphore.acquire(); });
  std::shared_mutex shared;
  shared.lock();
  hand_over([&] { shared.unlock(); }, [&] { std::shared_lock lock(shared); });
  sem_t posix;
  sem_init(&posix, 0, 0);
  hand_over([&] { sem_post(&posix); }, [&] { sem_wait(&posix); });
}

void join_is_no_sync() {
  int* data = pinned();
  std::thread([&] {
    fill<<<1, 1, 0, cudaStreamPerThread>>>(data, 1);
    sync_if_fixed(cudaStreamPerThread);
  }).join();
  std::printf("%d\n", *data);  // host-race: join_is_no_sync
}

void crossed_locks() {
  std::mutex first;
  std::mutex second;
  std::unique_lock held(first);
  std::thread other([&] {
    const std::lock_guard outer(second);
    const std::lock_guard inner(first);
  });
  std::this_thread::sleep_for(1ms);
  if (is_fixed) held.unlock();
  second.lock();  // deadlock: crossed_locks
  second.unlock();
  other.join();
}

int* slow_table() {
  int* table = on_device();
  fill<<<1, kCount>>>(table, 1);
  cudaDeviceSynchronize();
  return table;
}

// clean: once_and_reused_memory
void once_and_reused_memory() {
  std::once_flag once;
  int* second_table = nullptr;
  const auto task = [&] {
    static int* const table = slow_table();
    std::call_once(once, [&] { second_table = slow_table(); });
    int* scratch = on_device();
    int sum = 0;
    for (const int* source : {table, second_table}) {
      std::vector<int> result(kCount);
      add_one<<<1, kCount, 0, cudaStreamPerThread>>>(source, scratch);
      cudaMemcpyAsync(result.data(), scratch, kBytes, cudaMemcpyDefault, cudaStreamPerThread);
      cudaStreamSynchronize(cudaStreamPerThread);
      sum += result[7];
    }
    cudaFree(scratch);
    return sum;
  };
  std::vector<std::future<int>> sums;
  for (int i = 0; i < 12; ++i) sums.push_back(std::async(std::launch::async, task));
  for (auto& sum : sums) REQUIRE(sum.get() == 4);
}

// clean: host_function_signals
void host_function_signals() {
  struct Shared {
    int* data = pinned();
    std::promise<void> go;
    std::atomic<bool> done = false;
  } shared;
  const cudaStream_t stream = make_stream();
  cudaLaunchHostFunc(
      stream, [](void* to) { static_cast<Shared*>(to)->go.get_future().wait(); }, &shared);
  add_one<<<1, 1, 0, stream>>>(shared.data, shared.data + 1);
  cudaLaunchHostFunc(
      stream, [](void* to) { static_cast<Shared*>(to)->done = true; }, &shared);
  shared.data[0] = 8;
  shared.go.set_value();
  while (!shared.done) continue;
  REQUIRE(shared.data[1] == 9);
  cudaStreamSynchronize(stream);
}

void openmp_streams() {
  int* data = on_device();
#pragma omp parallel num_threads(4)
  {
    const cudaStream_t stream = make_stream();
    int* mine = data + (is_fixed ? 32 * omp_get_thread_num() : 0);
    fill<<<1, 32, 0, stream>>>(mine, 1);  // stream-race: openmp_streams
    cudaStreamSynchronize(stream);
  }
  add_one<<<1, 128, 0, make_stream()>>>(data, on_device());
}

// clean: openmp_constructs
void openmp_constructs() {
  int* data = pinned();
  long sum = 0;
  int counted = 0;
  std::vector<int> order;
#pragma omp parallel for schedule(dynamic, 7)
  for (int i = kCount - 1; i >= 0; --i) data[i] = i;
#pragma omp parallel
  {
#pragma omp single
    {
      add_one<<<1, kCount>>>(data, data);
      cudaDeviceSynchronize();
    }
#pragma omp for schedule(guided) reduction(+ : sum)
    for (size_t i = 0; i < kCount + order.size(); ++i) sum += data[i];
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < 20; ++i) {
      usleep(100 * (20 - i));
#pragma omp ordered
      order.push_back(i);
    }
#pragma omp critical
    ++counted;
#pragma omp barrier
#pragma omp sections
    {
#pragma omp section
      data[0] = -1;
#pragma omp section
#pragma omp task
      data[1] = -2;
    }
  }
  REQUIRE(sum == kCount * (kCount + 1) / 2 && counted == omp_get_max_threads());
  for (int i = 0; i < 20; ++i) REQUIRE(order.at(i) == i);
  REQUIRE(data[0] == -1 && data[1] == -2);
}

void openmp_taskloop() {
  int* data = pinned();
#pragma omp taskloop
  for (int i = 0; i < kCount; ++i) data[i] = i;
}

template <class Work>
bool takes(double expected_ms, Work work) {
  const auto start = Clock::now();
  work();
  const double ms = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  std::printf("%.4f ms\n", ms);
  return ms >= expected_ms && ms < expected_ms * 1.002 + 0.05;
}

// clean: waits_take_virtual_time
void waits_take_virtual_time() {
  REQUIRE(takes(3'600'000, [] { std::this_thread::sleep_for(1h); }));
  REQUIRE(takes(2000, [] { sleep(2); }));
  REQUIRE(takes(5, [] { std::this_thread::sleep_until(std::chrono::system_clock::now() + 5ms); }));
  REQUIRE(takes(7, [] { usleep(7000); }));
  std::promise<void> never;
  REQUIRE(takes(9000, [&] { never.get_future().wait_for(9s); }));
  std::mutex mutex;
  std::unique_lock lock(mutex);
  REQUIRE(takes(8000, [&] { std::condition_variable().wait_for(lock, 8s); }));
  REQUIRE(takes(500, [] {
    for (const auto end = Clock::now() + 500ms; Clock::now() < end;)
      ;
  }));
  REQUIRE(takes(20, [] {
    for (const double t = omp_get_wtime(); omp_get_wtime() - t < 0.02;)
      ;
  }));
  REQUIRE(takes(900, [] {
    busy<<<1, 1>>>(900 * kMillisecond);
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady) continue;
  }));
  REQUIRE(takes(10, [] {
    const std::jthread first([] { usleep(10'000); });
    const std::jthread second([] { usleep(9'000); });
  }));
}

// clean: clocks_agree
void clocks_agree() {
  timeval before{};
  timeval after{};
  gettimeofday(&before, nullptr);
  const time_t date = time(nullptr);
  const clock_t ticks = clock();
  busy<<<1, 1>>>(3000 * kMillisecond);
  cudaDeviceSynchronize();
  gettimeofday(&after, nullptr);
  REQUIRE(after.tv_sec - before.tv_sec == 3 && time(nullptr) - date == 3);
  REQUIRE((clock() - ticks) / (CLOCKS_PER_SEC / 1000) == 3000);
}

// clean: computing_takes_time
void computing_takes_time() {
  std::vector<int> values(2'000'000);
  REQUIRE(takes(1, [&] {
    for (size_t i = 0, n = values.size(); i < n; ++i) values[i] = i;
  }));
  static volatile int scale = 3;
  long sum = 0;
  REQUIRE(takes(1.99, [&] {
    for (const int value : values) sum += value * scale;
  }));
  // A loop that is timed round by round is not taken for a wait on the clock.
  REQUIRE(takes(5000 * 0.000525, [&] {
    const int* data = values.data();
    for (int round = 0; round < 5000; ++round) {
      for (int i = 0; i < 1000; ++i) sum += data[i];
      Clock::now();
    }
  }));
  std::printf("%ld\n", sum);
}

// clean: interleaving
void interleaving() {
  std::mutex mutex;
  std::vector<std::jthread> threads;
  for (int id = 0; id < 4; ++id) {
    threads.emplace_back([&mutex, id] {
      for (int round = 0; round < 20; ++round) {
        busy<<<1, 1, 0, cudaStreamPerThread>>>(10'000 * (1 + id));
        cudaStreamSynchronize(cudaStreamPerThread);
        const std::lock_guard lock(mutex);
        std::printf("%d at %ld\n", id, long{Clock::now().time_since_epoch().count()});
      }
    });
  }
}

int main(int argc, char** argv) {
  return run_scenario(
      argc, argv,
      {SCENARIO(by_sleeping), SCENARIO(by_every_primitive), SCENARIO(join_is_no_sync),
       SCENARIO(crossed_locks), SCENARIO(once_and_reused_memory), SCENARIO(host_function_signals),
       SCENARIO(openmp_streams), SCENARIO(openmp_constructs), SCENARIO(waits_take_virtual_time),
       SCENARIO(openmp_taskloop), SCENARIO(clocks_agree), SCENARIO(computing_takes_time),
       SCENARIO(interleaving)});
}
