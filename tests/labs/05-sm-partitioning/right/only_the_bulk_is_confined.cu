// The urgent kernel needs no green context: it finds the SMs that the bulk work may not use.
#include "lab.cuh"

void launch_all(const Job& job) {
  major_kernel<<<job.major.sms, 768, 0, job.major.stream>>>(job.major);
  minor_kernel<<<job.minor.sms, 1024, 0, job.minor.stream>>>(job.minor);
  filler_kernel<<<2 * job.filler.sms, 128, 0, job.filler.stream>>>(job.filler);
}

cudaStream_t stream_on(CUdevResource sms) {
  CUdevResourceDesc description;
  CUgreenCtx context;
  CUstream stream;
  CUDA_CHECK(cuDevResourceGenerateDesc(&description, &sms, 1));
  CUDA_CHECK(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CUDA_CHECK(cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0));
  return stream;
}

Streams make_streams() {
  CUdevResource all, few, rest;
  unsigned groups = 1;
  CUDA_CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  CUDA_CHECK(cuDevSmResourceSplitByCount(&few, &groups, &all, &rest, 0, 1));
  Streams streams{.bulk = stream_on(rest)};
  CUDA_CHECK(cudaStreamCreateWithFlags(&streams.urgent, cudaStreamNonBlocking));
  return streams;
}
