#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <cub/device/device_scan.cuh>

#include "scenario.cuh"

constexpr int kCount = 10'000;

void thrust_policies() {
  const auto stream = new_stream();
  thrust::device_vector<int> values(kCount);
  thrust::sequence(thrust::cuda::par_nosync.on(stream), values.begin(), values.end());
  EXPECT_EQ(thrust::reduce(thrust::cuda::par.on(stream), values.begin(), values.end()),
            kCount * (kCount - 1) / 2);
  EXPECT_EQ(values[7], 7);
}

void cub_in_a_graph() {
  const auto stream = new_stream();
  thrust::device_vector<int> ones(kCount, 1), sums(kCount);
  const int* in = ones.data().get();
  int* out = sums.data().get();
  void* scratch = nullptr;
  size_t bytes = 0;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, kCount, stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, bytes, stream));
  OK(cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, kCount, stream));
  OK(cudaFreeAsync(scratch, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, stream));
  EXPECT_EQ(value_of(out + kCount - 1), kCount);
}

int main(int argc, char** argv) {
  return run_scenarios(argc, argv,
                       {{"thrust_policies", thrust_policies}, {"cub_in_a_graph", cub_in_a_graph}});
}
