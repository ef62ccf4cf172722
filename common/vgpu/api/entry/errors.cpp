#include "vgpu/api/call.hpp"

using namespace overlap::vgpu::api;

namespace {

struct ErrorText {
  int code;
  const char* name;
  const char* description;
};

constexpr ErrorText kUnrecognised{-1, "unrecognized error code", "unrecognized error code"};

constexpr ErrorText kRuntimeErrors[] = {
#include "runtime_errors.inc"
};

const ErrorText& text_of(int code) {
  for (const ErrorText& text : kRuntimeErrors) {
    if (text.code == code) return text;
  }
  return kUnrecognised;
}

const char* driver_name_of(CUresult code) {
#define DRIVER_ERROR(name) \
  if (code == (name)) return #name;
#include "driver_errors.inc"
#undef DRIVER_ERROR
  return nullptr;
}

CUresult give_text(const char** result, const char* text) {
  if (result != nullptr) *result = text;
  return result != nullptr && text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

cudaError_t cudaPeekAtLastError() { return this_thread_state().last_error; }

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  this_thread_state().last_error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

CUresult cuGetErrorName(CUresult error, const char** name) {
  return give_text(name, driver_name_of(error));
}

CUresult cuGetErrorString(CUresult error, const char** description) {
  return give_text(description, driver_name_of(error) ? text_of(error).description : nullptr);
}
