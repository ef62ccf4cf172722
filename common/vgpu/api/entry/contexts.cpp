#include <cuda_profiler_api.h>

#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"
#include "vgpu/api/gpu.hpp"
#include "vgpu/api/junction.hpp"

using namespace overlap;
using namespace overlap::vgpu::api;

namespace {

int primary_references = 0;

void make_current(ContextState* context) {
  auto& stack = this_thread_state().contexts;
  if (!stack.empty()) stack.pop_back();
  if (context != nullptr) stack.push_back(context);
}

ContextState& primary_of(int device) {
  check_device(device);
  return primary_context();
}

void set_flags(ContextState& context, unsigned flags) {
  require((flags & ~cudaDeviceMask) == 0);
  context.flags = flags;
}

void reset_primary(ApiCall& call, int device) {
  if (primary_of(device).active) deactivate(call, primary_context());
}

CUcontext push_new_context(ApiCall& call, unsigned flags, CUdevice device) {
  check_device(device);
  ContextState& context = create_context();
  set_flags(context, flags);
  activate(call, context);
  this_thread_state().contexts.push_back(&context);
  return context.handle;
}

/// For the calls in which null does not mean the current one.
ContextState& named_context(ApiCall& call, CUcontext handle) {
  require(handle != nullptr, cudaErrorDeviceUninitialized);
  return call.context(handle);
}

std::size_t default_limit(cudaLimit limit) {
  switch (limit) {
    case cudaLimitStackSize: return 1 << 10;
    case cudaLimitPrintfFifoSize: return 1 << 20;
    case cudaLimitMallocHeapSize: return 8 << 20;
    case cudaLimitMaxL2FetchGranularity: return 64;
    case cudaLimitPersistingL2CacheSize: return 0;
    default: throw Status{cudaErrorUnsupportedLimit};
  }
}

}  // namespace

cudaError_t cudaSetDevice(int device) {
  return serve(__func__, [&](ApiCall& call) {
    make_current(&primary_of(device));
    call.context();
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return serve(__func__, [&](ApiCall& call) {
    if (flags & cudaInitDeviceFlagsAreValid) set_flags(primary_of(device), device_flags);
    activate(call, primary_of(device));
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return serve(__func__, [&](ApiCall& call) { set_flags(call.context(), flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return serve(__func__, [&](ApiCall& call) {
    required(flags) = call.context().flags | (call.is_driver() ? 0 : cudaDeviceMapHost);
  });
}

cudaError_t cudaDeviceSynchronize() {
  return serve(__func__, [&](ApiCall& call) {
    synchronize(call, call.is_driver() ? call.context() : *call.context().root);
  });
}

cudaError_t cudaDeviceReset() {
  return serve(__func__, [&](ApiCall& call) { reset_primary(call, 0); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return serve(__func__, [&](ApiCall& call) {
    default_limit(limit);
    forbid_strict_capture();
    stall_until_drained(call, call.context());
    call.context().limits[limit] = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return serve(__func__, [&](ApiCall& call) {
    required(value) = call.context().limits.try_emplace(limit, default_limit(limit)).first->second;
  });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return serve(__func__, [&](ApiCall& call) {
    require(static_cast<unsigned>(preference) <= cudaFuncCachePreferEqual);
    call.context().root->cache_preference = preference;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return serve(__func__, [&](ApiCall& call) {
    required(preference) = call.context().root->cache_preference;
  });
}

// Caches are not modelled, and the width of shared memory's banks has been fixed since Maxwell.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return serve(__func__, [&](ApiCall& call) { call.context(); });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
  return serve(__func__, [&](ApiCall& call) {
    call.context();
    require(static_cast<unsigned>(banks) <= cudaSharedMemBankSizeEightByte);
  });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return serve(__func__, [&](ApiCall& call) {
    call.context();
    required(banks) = cudaSharedMemBankSizeFourByte;
  });
}

// As on hardware with no profiler attached, these two only need a context.
cudaError_t cudaProfilerStart() {
  return serve(__func__, [&](ApiCall& call) { call.context(); });
}

cudaError_t cudaProfilerStop() {
  return serve(__func__, [&](ApiCall& call) { call.context(); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return serve(__func__, [&](ApiCall& call) {
    required(context) = primary_of(device).handle;
    ++primary_references;
    activate(call, primary_context());
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return serve(__func__, [&](ApiCall& call) {
    check_device(device);
    require(primary_references > 0, cudaErrorDeviceUninitialized);
    if (--primary_references == 0 && !gpu().runtime_in_use) reset_primary(call, device);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return serve(__func__, [&](ApiCall& call) { reset_primary(call, device); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return serve(__func__, [&](ApiCall&) { set_flags(primary_of(device), flags); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return serve(__func__, [&](ApiCall&) {
    required(flags) = primary_of(device).flags;
    required(active) = primary_of(device).active;
  });
}

CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* extras, unsigned flags,
                        CUdevice device) {
  if (extras != nullptr && (extras->numExecAffinityParams > 0 || extras->cigParams != nullptr)) {
    refuse("cuCtxCreate with an execution affinity or graphics parameters");
  }
  return serve(__func__,
               [&](ApiCall& call) { required(context) = push_new_context(call, flags, device); });
}

#if CUDA_VERSION < 13000
CUresult cuCtxCreate(CUcontext* context, unsigned flags, CUdevice device) {
  return cuCtxCreate_v4(context, nullptr, flags, device);
}
#endif

CUresult cuCtxDestroy(CUcontext handle) {
  return serve(__func__, [&](ApiCall& call) {
    require(handle != nullptr);
    ContextState& context = *gpu().contexts.at(handle);
    require(context.active && &context != &primary_context(), cudaErrorDeviceUninitialized);
    deactivate(call, context);
    const auto& stack = this_thread_state().contexts;
    if (!stack.empty() && stack.back() == &context) make_current(nullptr);
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return serve(__func__, [&](ApiCall&) {
    make_current(context != nullptr ? gpu().contexts.at(context).get() : nullptr);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return serve(__func__, [&](ApiCall&) {
    const auto& stack = this_thread_state().contexts;
    required(context) = stack.empty() ? nullptr : stack.back()->handle;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return serve(__func__, [&](ApiCall&) {
    require(context != nullptr);
    this_thread_state().contexts.push_back(gpu().contexts.at(context).get());
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return serve(__func__, [&](ApiCall&) {
    const auto& stack = this_thread_state().contexts;
    require(!stack.empty(), cudaErrorDeviceUninitialized);
    set_if_wanted(context, stack.back()->handle);
    make_current(nullptr);
  });
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  return serve(__func__, [&](ApiCall& call) {
    call.context(context);
    required(version) = 3020;  // Every context since CUDA 3.2 reports this.
  });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return serve(__func__, [&](ApiCall& call) { required(id) = call.context(context).index + 1; });
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  return serve(__func__, [&](ApiCall& call) {
    record_in_context(call, named_context(call, context), event);
  });
}

CUresult cuCtxWaitEvent(CUcontext context, CUevent event) {
  return serve(__func__,
               [&](ApiCall& call) { wait_in_context(call, named_context(call, context), event); });
}

#if CUDA_VERSION >= 13000
CUresult cuCtxSynchronize_v2(CUcontext context) {
  return serve(__func__, [&](ApiCall& call) { synchronize(call, call.context(context)); });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return serve(__func__, [&](ApiCall& call) {
    call.context(context);
    required(device) = 0;
  });
}
#endif
