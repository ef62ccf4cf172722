// fails only: urgent.speed
// The urgent kernel is prompt, and the bulk work crawls on a few SMs.
#include "lab.cuh"

void launch_all(const Job& job) {
  const Task &major = job.major, &minor = job.minor, &filler = job.filler;
  major_kernel<<<major.sms, major.items / major.sms, 0, major.stream>>>(major);
  minor_kernel<<<minor.sms, minor.items / minor.sms, 0, minor.stream>>>(minor);
  filler_kernel<<<filler.sms, filler.items / filler.sms, 0, filler.stream>>>(filler);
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
  return {.bulk = stream_on(few), .urgent = stream_on(rest)};
}
