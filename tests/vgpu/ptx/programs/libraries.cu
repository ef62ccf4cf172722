// Checks Thrust's and CUB's kernels against the standard library. Prints the name of each that
// agrees.

#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

namespace {

struct Mix {
  __host__ __device__ unsigned operator()(unsigned a, unsigned b) const { return a * 31 + b; }
};
// Where Thrust is new enough, this has it stage the inputs with bulk asynchronous copies.
#if THRUST_VERSION >= 200800
const auto kMix = cuda::proclaim_copyable_arguments(Mix{});
#else
const Mix kMix;
#endif
struct IsOdd {
  __host__ __device__ bool operator()(unsigned a) const { return a % 2 != 0; }
};
struct ByLowByte {
  __host__ __device__ bool operator()(unsigned a, unsigned b) const { return a % 256 < b % 256; }
};

void report(const char* name, const thrust::device_vector<unsigned>& actual,
            const std::vector<unsigned>& expected) {
  std::vector<unsigned> copy(actual.size());
  thrust::copy(actual.begin(), actual.end(), copy.begin());
  if (copy == expected) std::printf("%s ", name);
}

}  // namespace

int main() {
  std::vector<unsigned> input(100'003);
  unsigned state = 1;
  for (unsigned& value : input) value = (state = state * 1664525 + 1013904223) >> 3;
  const thrust::device_vector<unsigned> source(input.begin(), input.end());
  thrust::device_vector<unsigned> actual(input.size());
  std::vector<unsigned> expected(input.size());

  if (thrust::reduce(source.begin(), source.end()) ==
      std::accumulate(input.begin(), input.end(), 0U)) {
    std::printf("reduce ");
  }

  thrust::transform(source.begin(), source.end(), source.begin(), actual.begin(), kMix);
  std::transform(input.begin(), input.end(), input.begin(), expected.begin(), Mix{});
  report("transform", actual, expected);

  thrust::inclusive_scan(source.begin(), source.end(), actual.begin());
  std::inclusive_scan(input.begin(), input.end(), expected.begin());
  report("scan", actual, expected);

  actual = source;
  expected = input;
  thrust::stable_sort(actual.begin(), actual.end(), ByLowByte{});
  std::stable_sort(expected.begin(), expected.end(), ByLowByte{});
  report("merge-sort", actual, expected);

  thrust::sort(actual.begin(), actual.end());
  std::sort(expected.begin(), expected.end());
  report("radix-sort", actual, expected);

  actual.erase(thrust::copy_if(source.begin(), source.end(), actual.begin(), IsOdd{}),
               actual.end());
  expected.erase(std::copy_if(input.begin(), input.end(), expected.begin(), IsOdd{}),
                 expected.end());
  report("select", actual, expected);
}
