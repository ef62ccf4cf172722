// Uses of labkit that need a device, one to a part. device_test.cpp judges what they print.
#include <labkit/harness.cuh>
#include <labkit/probe.cuh>

using labkit::Buffer;
using labkit::Harness;
using labkit::Memory;

namespace {

constexpr int kSize = 32;

__global__ void add_one(const unsigned* input, unsigned* output) {
  output[threadIdx.x] = input[threadIdx.x] + 1;
}

__global__ void linger(labkit::Nanoseconds duration, labkit::BlockRecord* records = nullptr) {
  const labkit::BlockProbe probe(records);
  labkit::wait_until(probe.start() + duration);
}

void owners(Harness& harness) {
  Buffer<int> first(4, Memory::pinned);
  const int* address = first;
  Buffer<int> second(std::move(first));
  Buffer<int> third(8);
  third = std::move(second);
  harness.verdict("moves",
                  !first.get() && second.size() == 0 && third == address && third.size() == 4,
                  "buffers");

  size_t before, after, total;
  CUDA_CHECK(cudaMemGetInfo(&before, &total));
  for (int i = 0; i < 10; ++i) Buffer<char> scratch(64 << 20);
  CUDA_CHECK(cudaMemGetInfo(&after, &total));
  harness.verdict("frees", after + (64 << 20) > before, "buffers");
}

void oversized(Harness&) { Buffer<double> wraps_round((size_t{1} << 61) + 1); }

void bad_call(Harness&) { CUDA_CHECK(cudaSetDevice(9999)); }

void timers(Harness&) {
  labkit::Stream stream;
  const auto work = [&] { linger<<<1, 32, 0, stream>>>(10 * labkit::kMicrosecond); };
  const labkit::Timing device = labkit::time_on_device(stream, work, {.samples = 100});
  std::printf("%f %f %f\n", device.median_ms, device.spread(),
              labkit::time_on_host(work).median_ms);
}

void waits_behind_gate(Harness&) {
  labkit::Stream stream;
  labkit::time_on_device(stream, [&] { cudaStreamSynchronize(stream); });
}

void probe(Harness& harness) {
  Buffer<labkit::BlockRecord> records(6, Memory::pinned);
  linger<<<dim3(3, 2), 1024>>>(labkit::kMillisecond, records);
  labkit::wait_for_device();
  for (int i = 0; i < 6; ++i) {
    const labkit::Nanoseconds stay = records[i].end - records[i].start;
    harness.verdict("stay", stay >= labkit::kMillisecond && stay < 1.1 * labkit::kMillisecond,
                    "1 ms");
    harness.verdict("sm", records[i].sm != records[(i + 1) % 6].sm, "its own");
  }
}

// `learner` gets the number of its call, of which the first is the warm-up.
void measure(Harness& harness, void (*learner)(int call, const unsigned* input, unsigned* output)) {
  Buffer<unsigned> input(kSize), output(kSize);
  int calls = 0;
  harness.random_input(input);
  harness.output("sum", output.get(), kSize,
                 [&](size_t i) { return labkit::random_bits(harness.seed(), i) + 1; });
  harness.measure({{"baseline", [&] { add_one<<<1, kSize>>>(input, output); }},
                   {"learner", [&] { learner(calls++, input, output); }}});
}

void honest(Harness& harness) {
  measure(harness, [](int, const unsigned* in, unsigned* out) { add_one<<<1, kSize>>>(in, out); });
}

void idle(Harness& harness) {
  measure(harness, [](int, const unsigned*, unsigned*) {});
}

void skips_one_sample(Harness& harness) {
  measure(harness, [](int call, const unsigned* in, unsigned* out) {
    if (call != 2) add_one<<<1, kSize>>>(in, out);
  });
}

__device__ unsigned kept[kSize];

void replays_warm_up(Harness& harness) {
  measure(harness, [](int call, const unsigned* in, unsigned* out) {
    void* address;
    CUDA_CHECK(cudaGetSymbolAddress(&address, kept));
    if (call == 0) add_one<<<1, kSize>>>(in, static_cast<unsigned*>(address));
    CUDA_CHECK(cudaMemcpy(out, address, sizeof kept, cudaMemcpyDeviceToDevice));
  });
}

}  // namespace

int main(int argc, char** argv) {
  return labkit::run_parts(argc, argv,
                           {{"owners", owners},
                            {"oversized", oversized},
                            {"bad-call", bad_call},
                            {"timers", timers},
                            {"waits-behind-gate", waits_behind_gate},
                            {"probe", probe},
                            {"honest", honest},
                            {"idle", idle},
                            {"skips-one-sample", skips_one_sample},
                            {"replays-warm-up", replays_warm_up}});
}
