// Run by the build, with the toolkit's own runtime, to print its error names and descriptions.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstring>

int main() {
  for (int code = cudaSuccess; code <= cudaErrorUnknown; ++code) {
    const auto error = static_cast<cudaError_t>(code);
    if (std::strncmp(cudaGetErrorName(error), "cuda", 4) != 0) continue;
    std::printf("{%d, \"%s\", R\"text(%s)text\"},\n", code, cudaGetErrorName(error),
                cudaGetErrorString(error));
  }
}
