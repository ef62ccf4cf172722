#include <cuda_profiler_api.h>

#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"
#include "vgpu/api/context_events.hpp"

using namespace overlap;
using namespace overlap::vgpu;
using namespace overlap::vgpu::api;

namespace {

void make_current(ApiCall& call, ContextState* context) {
  auto& stack = call.thread().contexts;
  if (!stack.empty()) stack.pop_back();
  if (context != nullptr) stack.push_back(context);
}

void set_flags(ContextState& context, unsigned flags) {
  require((flags & ~cudaDeviceMask) == 0);
  context.flags = flags;
}

void reset_primary(ApiCall& call, api::Device& device) {
  if (device.primary_context().active) deactivate(call, device.primary_context());
}

CUcontext push_new_context(ApiCall& call, unsigned flags, api::Device& device) {
  ContextState& context = create_context(device, device.all_sms());
  set_flags(context, flags);
  activate(call, context);
  call.thread().contexts.push_back(&context);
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
    case cudaLimitDevRuntimePendingLaunchCount: return kDefaultPendingChildren;
    case cudaLimitMaxL2FetchGranularity: return 64;
    case cudaLimitPersistingL2CacheSize: return 0;
    default: throw CallError{cudaErrorUnsupportedLimit};
  }
}

}  // namespace

cudaError_t cudaSetDevice(int device) {
  return serve(__func__, [&](ApiCall& call) {
    make_current(call, &call.device(device).primary_context());
    call.context();
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return serve(__func__, [&](ApiCall& call) {
    if (flags & cudaInitDeviceFlagsAreValid)
      set_flags(call.device(device).primary_context(), device_flags);
    activate(call, call.device(device).primary_context());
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
  return serve(__func__, [&](ApiCall& call) { reset_primary(call, call.device()); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return serve(__func__, [&](ApiCall& call) {
    default_limit(limit);
    forbid_strict_capture(call);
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

// No line of the cache persists, and the width of shared memory's banks has been fixed since
// Maxwell.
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
    required(context) = call.device(device).primary_context().handle;
    call.device(device).retain_primary_context();
    activate(call, call.device(device).primary_context());
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return serve(__func__, [&](ApiCall& call) {
    const bool was_last = call.device(device).release_primary_context();
    if (was_last && !call.runtime().is_runtime_api_used()) reset_primary(call, call.device(device));
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return serve(__func__, [&](ApiCall& call) { reset_primary(call, call.device(device)); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return serve(__func__,
               [&](ApiCall& call) { set_flags(call.device(device).primary_context(), flags); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return serve(__func__, [&](ApiCall& call) {
    required(flags) = call.device(device).primary_context().flags;
    required(active) = call.device(device).primary_context().active;
  });
}

CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* extras, unsigned flags,
                        CUdevice device) {
  if (extras != nullptr && (extras->numExecAffinityParams > 0 || extras->cigParams != nullptr)) {
    refuse("cuCtxCreate with an execution affinity or graphics parameters");
  }
  return serve(__func__, [&](ApiCall& call) {
    required(context) = push_new_context(call, flags, call.device(device));
  });
}

#if CUDA_VERSION < 13000
CUresult cuCtxCreate(CUcontext* context, unsigned flags, CUdevice device) {
  return cuCtxCreate_v4(context, nullptr, flags, device);
}
#endif

CUresult cuCtxDestroy(CUcontext handle) {
  return serve(__func__, [&](ApiCall& call) {
    require(handle != nullptr);
    ContextState& context = *call.handles().contexts.at(handle);
    require(context.active && &context != &context.device->primary_context(),
            cudaErrorDeviceUninitialized);
    deactivate(call, context);
    const auto& stack = call.thread().contexts;
    if (!stack.empty() && stack.back() == &context) make_current(call, nullptr);
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return serve(__func__, [&](ApiCall& call) {
    make_current(call, context != nullptr ? call.handles().contexts.at(context).get() : nullptr);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return serve(__func__, [&](ApiCall& call) {
    const auto& stack = call.thread().contexts;
    required(context) = stack.empty() ? nullptr : stack.back()->handle;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return serve(__func__, [&](ApiCall& call) {
    require(context != nullptr);
    call.thread().contexts.push_back(call.handles().contexts.at(context).get());
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return serve(__func__, [&](ApiCall& call) {
    const auto& stack = call.thread().contexts;
    require(!stack.empty(), cudaErrorDeviceUninitialized);
    set_if_wanted(context, stack.back()->handle);
    make_current(call, nullptr);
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
  return serve(__func__,
               [&](ApiCall& call) { required(device) = call.context(context).device->number(); });
}
#endif
