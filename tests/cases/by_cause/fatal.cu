// device: virtual
#include <future>
#include <mutex>
#include <thread>

#include "../scenarios.cuh"

__global__ void clear(int* data, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] = 0;  // finding: out-of-bounds
}

CASE(size_in_elements) {
  // cure: in bytes, not elements
  int* data = device_ints(fixed ? 1000 * sizeof(int) : 1000);
  clear<<<4, 256>>>(data, 1000);
  return cudaDeviceSynchronize();
}

CASE(download_wholly_past_a_pinned_buffer) {
  // says: byte 128 of an allocation of 128 bytes
  int *host = pinned_ints(fixed ? 256 : 128), *data = device_ints(128);
  cudaMemset(data, 0, 128);
  cudaMemcpyAsync(host + 32, data, 128, cudaMemcpyDefault);  // finding: out-of-bounds
  return cudaDeviceSynchronize();
}

CASE(launch_after_free) {
  int* data = device_ints(128);
  if (!fixed) cudaFree(data);
  work<<<1, 32>>>(data, 0);  // finding: out-of-bounds
  return cudaDeviceSynchronize();
}

__global__ void await(const volatile int* flag) {
  while (*flag == 0) continue;
}
__global__ void announce(volatile int* flag) { *flag = 1; }

CASE(flag_set_later_in_the_stream) {
  int* flag = device_ints(sizeof(int));
  cudaMemset(flag, 0, sizeof(int));
  if (fixed) announce<<<1, 1>>>(flag);
  await<<<1, 1>>>(flag);  // finding: deadlock
  if (!fixed) announce<<<1, 1>>>(flag);
  return cudaDeviceSynchronize();
}

__global__ void meet(unsigned* arrived) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrived, 1);
  while (*static_cast<volatile unsigned*>(arrived) < gridDim.x) continue;
}

CASE(barrier_across_too_many_blocks) {
  int* arrived = device_ints(sizeof(int));
  cudaMemset(arrived, 0, sizeof(int));
  const int blocks = sm_count() * (fixed ? 1 : 40);
  meet<<<blocks, 32>>>(reinterpret_cast<unsigned*>(arrived));  // finding: deadlock
  return cudaDeviceSynchronize();
}

std::mutex arena_lock;

CASE(free_under_lock) {
  // cure: Do not hold that lock across `cudaFree`
  const Streams<1> streams;
  int *scratch = device_ints(128), *unused = device_ints(128);
  work<<<1, 32, 0, streams[0]>>>(scratch, kMillisecond);
  const auto release = [](void*) {
    const std::lock_guard guard(arena_lock);  // finding: deadlock
  };
  cudaLaunchHostFunc(streams[0], release, nullptr);  // finding: deadlock
  std::unique_lock guard(arena_lock);                // finding: deadlock
  if (fixed) guard.unlock();
  return cudaFree(unused);  // finding: deadlock
}

CASE(host_function_awaits_its_own_waiter) {
  // cure: Give the signal first
  const Streams<1> streams;
  std::promise<void> go;
  const auto await_go = [](void* promise) {
    static_cast<std::promise<void>*>(promise)->get_future().wait();  // finding: deadlock
  };
  cudaLaunchHostFunc(streams[0], await_go, &go);
  if (fixed) go.set_value();
  cudaStreamSynchronize(streams[0]);  // finding: deadlock
  if (!fixed) go.set_value();
  return 0;
}

__global__ void serve_until(const volatile int* stop) {
  const auto start = now_ns();
  while (*stop == 0 && now_ns() - start < 20 * kMillisecond) __nanosleep(1000);
}

CASE(kernel_gives_up_on_a_thread_that_needs_the_lock) {
  // cure: Do not hold that lock across `cudaStreamSynchronize`
  const Streams<1> streams;
  volatile int* stop = pinned_ints(sizeof(int));
  *stop = 0;
  std::unique_lock guard(arena_lock);  // finding: deadlock
  serve_until<<<1, 1, 0, streams[0]>>>(stop);
  std::thread stopper([&] {
    const std::lock_guard own(arena_lock);  // finding: deadlock
    *stop = 1;
  });
  if (fixed) guard.unlock();
  cudaStreamSynchronize(streams[0]);  // finding: deadlock
  if (!fixed) guard.unlock();
  stopper.join();
  return 0;
}

CORRECT(thread_that_needs_the_lock_has_no_signal_to_give) {
  const Streams<1> streams;
  volatile int *stop = pinned_ints(sizeof(int)), *progress = pinned_ints(sizeof(int));
  *stop = 0;
  std::unique_lock guard(arena_lock);
  serve_until<<<1, 1, 0, streams[0]>>>(stop);
  std::thread logger([&] {
    const std::lock_guard own(arena_lock);
    *progress = 1;
  });
  cudaStreamSynchronize(streams[0]);
  guard.unlock();
  logger.join();
  return 0;
}

CASE(two_threads_wait_for_each_other) {
  // cure: before the signalling thread itself waits
  std::promise<void> asked, answered;
  std::thread producer([&] {
    asked.get_future().wait();  // finding: deadlock
    answered.set_value();
  });
  if (fixed) asked.set_value();
  answered.get_future().wait();  // finding: deadlock
  producer.join();
  return cudaDeviceSynchronize();
}

CASE(download_named_as_an_upload) {
  // cure: cudaMemcpyDefault
  // says: its source is on the host
  int *device = device_ints(sizeof(int)), *host = pinned_ints(sizeof(int));
  cudaMemset(device, 0, sizeof(int));
  const cudaMemcpyKind direction = fixed ? cudaMemcpyDefault : cudaMemcpyHostToDevice;
  cudaMemcpy(host, device, sizeof(int), direction);  // finding: wrong-direction
  return *host;
}

CASE(copy_on_the_device_named_as_a_download) {
  // says: its destination is on the host
  int *from = device_ints(sizeof(int)), *to = device_ints(sizeof(int));
  cudaMemset(from, 0, sizeof(int));
  const cudaMemcpyKind direction = fixed ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
  return cudaMemcpy(to, from, sizeof(int), direction);  // finding: wrong-direction
}
