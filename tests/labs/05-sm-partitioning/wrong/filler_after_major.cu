// fails: shapes.speed shapes.placement
// `filler` waits for `major` in its stream, and so is never beside it.
#include "lab.cuh"

void launch_all(const Job& job) {
  major_kernel<<<job.major.sms, job.major.items / job.major.sms, 0, job.major.stream>>>(job.major);
  minor_kernel<<<job.minor.sms, job.minor.items / job.minor.sms, 0, job.minor.stream>>>(job.minor);
  filler_kernel<<<job.filler.sms, job.filler.items / job.filler.sms, 0, job.major.stream>>>(
      job.filler);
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
  return {.bulk = stream_on(rest), .urgent = stream_on(few)};
}
