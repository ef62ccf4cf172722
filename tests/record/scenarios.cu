// Programs for the recorder, one for each first argument. Every wait in them has a time limit.
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

constexpr unsigned long long kMillisecond = 1'000'000;
constexpr size_t kBytes = 1 << 20;

__device__ unsigned long long device_now() {
  unsigned long long ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

__global__ void busy(unsigned long long ns) {
  for (const auto start = device_now(); device_now() - start < ns;) continue;
}

struct View {
  int size;
  float* data;
};

template <int kValue>
__global__ void fill(float* first, View second) {
  first[threadIdx.x] = second.data[threadIdx.x] = kValue;
}

cudaStream_t new_stream(int priority = 0) {
  cudaStream_t stream;
  cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority);
  return stream;
}

float* new_buffer() {
  float* buffer;
  cudaMalloc(&buffer, kBytes);
  return buffer;
}

void warm_up() {
  busy<<<1, 32>>>(0);
  cudaDeviceSynchronize();
}

void everyday() {
  nvtxRangePushA("whole");
  float *first = new_buffer(), *second = new_buffer(), *pinned;
  cudaMallocHost(&pinned, kBytes);
  static float pageable[kBytes / sizeof(float)];
  const cudaStream_t one = new_stream(), two = new_stream(-1);
  cudaEvent_t filled;
  cudaEventCreate(&filled);
  cudaFuncSetAttribute(fill<7>, cudaFuncAttributePreferredSharedMemoryCarveout, 50);
  cudaMemset(second, 0, kBytes);
  cudaMemcpy(first, pageable, kBytes, cudaMemcpyHostToDevice);
  fill<7><<<2, 64, 128, one>>>(first, {64, second + 16});
  cudaEventRecord(filled, one);
  cudaStreamWaitEvent(two, filled);
  cudaMemcpyAsync(pinned, first, kBytes, cudaMemcpyDeviceToHost, two);
  cudaLaunchHostFunc(
      two, [](void* data) { usleep(2000), ++*static_cast<float*>(data); }, pinned);
  while (cudaStreamQuery(two) == cudaErrorNotReady) continue;
  std::printf("%g\n", pinned[0]);
  cudaFree(first);
  nvtxRangePop();
}

void graph() {
  float *first = new_buffer(), *second = new_buffer();
  const cudaStream_t one = new_stream(), two = new_stream();
  cudaEvent_t fork, join;
  cudaEventCreate(&fork), cudaEventCreate(&join);
  cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
  cudaEventRecord(fork, one);
  cudaStreamWaitEvent(two, fork);
  busy<<<1, 32, 0, two>>>(kMillisecond);
  fill<1><<<1, 32, 0, one>>>(first, {32, first + 32});
  cudaMemcpyAsync(second, first, kBytes, cudaMemcpyDeviceToDevice, one);
  cudaEventRecord(join, two);
  cudaStreamWaitEvent(one, join);
  cudaGraph_t captured;
  cudaStreamEndCapture(one, &captured);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, captured);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, one);
}

void threads() {
  warm_up();
  const auto work = [](void*) -> void* {
    for (int i = 0; i < 50; ++i) busy<<<1, 32, 0, cudaStreamPerThread>>>(kMillisecond / 10);
    cudaStreamSynchronize(cudaStreamPerThread);
    return nullptr;
  };
  pthread_t workers[4];
  for (pthread_t& worker : workers) pthread_create(&worker, nullptr, work, nullptr);
  for (const pthread_t worker : workers) pthread_join(worker, nullptr);
}

CUgreenCtx small_green_context() {
  CUdevResource whole, part;
  cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM);
  unsigned parts = 1;
  cuDevSmResourceSplitByCount(&part, &parts, &whole, nullptr, 0, 8);
  CUdevResourceDesc description;
  cuDevResourceGenerateDesc(&description, &part, 1);
  CUgreenCtx green;
  cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  return green;
}

CUstream stream_in(CUgreenCtx green) {
  CUstream stream;
  cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0);
  return stream;
}

// After the warm-up, each kernel follows the one before it, through a context's event alone.
void context_events() {
  warm_up();
  const CUgreenCtx green = small_green_context();
  const cudaStream_t outside = new_stream(), inside = stream_in(green);
  CUcontext primary;
  cudaEvent_t event;
  cuCtxGetCurrent(&primary);
  cudaEventCreate(&event);
  busy<<<1, 32, 0, outside>>>(kMillisecond);
  cuCtxRecordEvent(primary, event);
  cuGreenCtxWaitEvent(green, event);
  busy<<<1, 32, 0, inside>>>(kMillisecond);
  cudaStreamDestroy(inside);
  cuGreenCtxRecordEvent(green, event);
  cuCtxWaitEvent(primary, event);
  busy<<<1, 32, 0, new_stream()>>>(kMillisecond);
}

void sets() {
  float* pinned;
  cudaMallocHost(&pinned, kBytes);
  cudaMemset(new_buffer(), 0, kBytes);
  cudaMemsetAsync(pinned, 0, kBytes);
  cudaMemset(pinned, 0, kBytes);
}

void contexts() {
  warm_up();
  const CUstream stream = stream_in(small_green_context());
  busy<<<2, 32, 0, stream>>>(kMillisecond);
  cuStreamSynchronize(stream);

  CUcontext separate;
  cuCtxCreate_v4(&separate, nullptr, 0, 0);
  cudaFunction_t function;
  cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(fill<2>));
  View view{32, new_buffer()};
  void* arguments[] = {&view.data, &view};
  cuLaunchKernel(function, 3, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr);
  cuCtxSynchronize();
  cuCtxDestroy(separate);
}

double host_ms() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

// Prints how long the launches took: in batches, with a wait after each batch.
void launches(int count, int batch, unsigned long long ns) {
  const cudaStream_t streams[] = {new_stream(), new_stream()};
  warm_up();
  const double start = host_ms();
  for (int i = 1; i <= count; ++i) {
    busy<<<1, 32, 0, streams[i % 2]>>>(ns);
    if (i % batch == 0) cudaDeviceSynchronize();
  }
  cudaDeviceSynchronize();
  std::printf("%.3f\n", host_ms() - start);
}

__global__ void twice(float* data) { data[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

// Prints how long it took to launch a grid of very many, very short blocks so many times.
void sweeps(int count) {
  constexpr int kBlocks = 1 << 18, kThreads = 256;
  float* data;
  cudaMalloc(&data, sizeof(float) * kBlocks * kThreads);
  twice<<<1, kThreads>>>(data);
  cudaDeviceSynchronize();
  const double start = host_ms();
  for (int i = 0; i < count; ++i) twice<<<kBlocks, kThreads>>>(data);
  cudaDeviceSynchronize();
  std::printf("%.3f\n", host_ms() - start);
}

void end_badly(int signal) {
  warm_up();
  busy<<<1, 32>>>(0);
  busy<<<2, 32>>>(600 * kMillisecond);
  busy<<<3, 32>>>(0);
  usleep(50'000);
  if (signal != SIGALRM) std::raise(signal);
  ualarm(50'000, 0);
  cudaDeviceSynchronize();
}

int main(int argc, char** argv) {
  const auto is = [&](const char* name) { return argc > 1 && std::strcmp(argv[1], name) == 0; };
  if (is("everyday")) everyday();
  if (is("graph")) graph();
  if (is("threads")) threads();
  if (is("contexts")) contexts();
  if (is("context_events")) context_events();
  if (is("sets")) sets();
  if (is("launches")) launches(std::atoi(argv[2]), std::atoi(argv[3]), std::atoi(argv[4]));
  if (is("sweeps")) sweeps(std::atoi(argv[2]));
  if (is("crash")) end_badly(SIGSEGV);
  if (is("hang")) end_badly(SIGALRM);
  if (is("killed")) warm_up(), usleep(600'000), std::raise(SIGKILL);
  if (is("reset")) warm_up(), cudaDeviceReset(), warm_up();
  return cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
