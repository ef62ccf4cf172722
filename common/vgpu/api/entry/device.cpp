#include <cstdio>
#include <cstring>

#include "vgpu/api/call.hpp"
#include "vgpu/api/gpu.hpp"

using namespace overlap;
using namespace overlap::vgpu::api;

namespace {

constexpr CUuuid kUuid{"overlap-virtual"};

/// Whatever is not listed is absent from the virtual GPU, and reads 0.
int device_attribute(cudaDeviceAttr attribute) {
  const vgpu::Profile& profile = gpu().profile;
  const Device& device = profile.device;
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return kMostThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return kMostThreads.x;
    case cudaDevAttrMaxBlockDimY: return kMostThreads.y;
    case cudaDevAttrMaxBlockDimZ: return kMostThreads.z;
    case cudaDevAttrMaxGridDimX: return kMostBlocks.x;
    case cudaDevAttrMaxGridDimY: return kMostBlocks.y;
    case cudaDevAttrMaxGridDimZ: return kMostBlocks.z;
    case cudaDevAttrWarpSize: return kThreadsPerWarp;
    case cudaDevAttrMaxPitch: return 0x7fffffff;
    case cudaDevAttrTextureAlignment: return kPitchAlignment;
    case cudaDevAttrTotalConstantMemory: return 64 << 10;
    case cudaDevAttrMaxSharedMemoryPerBlock: return kDefaultSharedBytes;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return device.shared_bytes_per_block;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return device.shared_bytes_per_sm;
    case cudaDevAttrReservedSharedMemoryPerBlock: return device.reserved_shared_bytes_per_block;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor: return device.registers_per_sm;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return device.threads_per_sm;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return device.blocks_per_sm;
    case cudaDevAttrMultiProcessorCount: return device.sm_count;
    case cudaDevAttrComputeCapabilityMajor: return device.compute_major;
    case cudaDevAttrComputeCapabilityMinor: return device.compute_minor;
    case cudaDevAttrClockRate: return static_cast<int>(profile.sm.cycles_per_ns * 1e6);
    case cudaDevAttrMemoryClockRate: return profile.memory.clock_khz;
    case cudaDevAttrGlobalMemoryBusWidth: return profile.memory.bus_bits;
    case cudaDevAttrL2CacheSize: return static_cast<int>(profile.memory.l2_bytes);
    case cudaDevAttrAsyncEngineCount: return device.copy_engines;
    case cudaDevAttrConcurrentManagedAccess: return device.concurrent_managed_access;
    case cudaDevAttrGpuOverlap:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrStreamPrioritiesSupported:
    case cudaDevAttrGlobalL1CacheSupported:
    case cudaDevAttrLocalL1CacheSupported:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrComputePreemptionSupported:
    case cudaDevAttrCanUseHostPointerForRegisteredMem:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrMemoryPoolsSupported: return 1;
    default: require(attribute > 0 && attribute < cudaDevAttrMax); return 0;
  }
}

void fill_limits(cudaDeviceProp& result) {
  result.maxThreadsPerBlock = device_attribute(cudaDevAttrMaxThreadsPerBlock);
  for (int axis = 0; axis < 3; ++axis) {
    result.maxThreadsDim[axis] = device_attribute(cudaDeviceAttr(cudaDevAttrMaxBlockDimX + axis));
    result.maxGridSize[axis] = device_attribute(cudaDeviceAttr(cudaDevAttrMaxGridDimX + axis));
  }
  result.warpSize = device_attribute(cudaDevAttrWarpSize);
  result.memPitch = device_attribute(cudaDevAttrMaxPitch);
  result.textureAlignment = device_attribute(cudaDevAttrTextureAlignment);
  result.totalConstMem = device_attribute(cudaDevAttrTotalConstantMemory);
  result.sharedMemPerBlock = device_attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  result.sharedMemPerBlockOptin = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  result.sharedMemPerMultiprocessor = device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  result.reservedSharedMemPerBlock = device_attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  result.regsPerBlock = device_attribute(cudaDevAttrMaxRegistersPerBlock);
  result.regsPerMultiprocessor = device_attribute(cudaDevAttrMaxRegistersPerMultiprocessor);
  result.maxThreadsPerMultiProcessor = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  result.maxBlocksPerMultiProcessor = device_attribute(cudaDevAttrMaxBlocksPerMultiprocessor);
  result.multiProcessorCount = device_attribute(cudaDevAttrMultiProcessorCount);
  result.memoryBusWidth = device_attribute(cudaDevAttrGlobalMemoryBusWidth);
  result.l2CacheSize = device_attribute(cudaDevAttrL2CacheSize);
  result.asyncEngineCount = device_attribute(cudaDevAttrAsyncEngineCount);
}

void fill_features(cudaDeviceProp& result) {
  result.major = device_attribute(cudaDevAttrComputeCapabilityMajor);
  result.minor = device_attribute(cudaDevAttrComputeCapabilityMinor);
  result.concurrentManagedAccess = device_attribute(cudaDevAttrConcurrentManagedAccess);
  result.canMapHostMemory = result.concurrentKernels = result.unifiedAddressing = 1;
  result.streamPrioritiesSupported = result.computePreemptionSupported = 1;
  result.globalL1CacheSupported = result.localL1CacheSupported = 1;
  result.managedMemory = result.cooperativeLaunch = result.memoryPoolsSupported = 1;
  result.hostRegisterSupported = result.canUseHostPointerForRegisteredMem = 1;
#if CUDART_VERSION < 13000
  result.clockRate = device_attribute(cudaDevAttrClockRate);
  result.memoryClockRate = device_attribute(cudaDevAttrMemoryClockRate);
  result.deviceOverlap = 1;
#endif
}

void give_text(char* buffer, int capacity, int device, const char* text) {
  check_device(device);
  require(buffer != nullptr && capacity > 0);
  std::snprintf(buffer, capacity, "%s", text);
}

cudaError_t give_version(int* version) {
  set_if_wanted(version, CUDART_VERSION);
  return version != nullptr ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) { return give_version(version); }

cudaError_t cudaRuntimeGetVersion(int* version) { return give_version(version); }

CUresult cuDriverGetVersion(int* version) { return Status{give_version(version)}; }

CUresult cuInit(unsigned flags) {
  return serve(__func__, [&](ApiCall&) { require(flags == 0); });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return serve(__func__, [&](ApiCall&) { required(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return serve(__func__, [&](ApiCall& call) {
    if (call.is_driver()) call.context();
    required(device) = 0;
  });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return serve(__func__, [&](ApiCall&) {
    require(wanted != nullptr);
    required(device) = 0;
  });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return serve(__func__, [&](ApiCall&) {
    check_device(ordinal);
    required(device) = 0;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return serve(__func__, [&](ApiCall&) {
    check_device(device);
    required(value) = device_attribute(attribute);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return serve(__func__, [&](ApiCall&) {
    cudaDeviceProp& result = required(properties) = {};
    give_text(result.name, sizeof result.name, device, gpu().profile.device.name.c_str());
    result.uuid = kUuid;
    result.totalGlobalMem = gpu().profile.device.memory_bytes;
    fill_limits(result);
    fill_features(result);
  });
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  return serve(__func__, [&](ApiCall&) {
    give_text(name, capacity, device, gpu().profile.device.name.c_str());
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int capacity, int device) {
  return serve(__func__, [&](ApiCall&) { give_text(id, capacity, device, "0000:00:00.0"); });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return serve(__func__, [&](ApiCall&) {
    check_device(device);
    required(uuid) = kUuid;
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return serve(__func__, [&](ApiCall&) {
    check_device(device);
    required(major) = gpu().profile.device.compute_major;
    required(minor) = gpu().profile.device.compute_minor;
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return serve(__func__, [&](ApiCall&) {
    check_device(device);
    required(bytes) = gpu().profile.device.memory_bytes;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return serve(__func__, [&](ApiCall& call) {
    call.context();
    set_if_wanted(least, 0);
    set_if_wanted(greatest, gpu().profile.greatest_priority);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return serve(__func__, [&](ApiCall&) {
    check_device(device);
    check_device(peer);
    required(can_access) = 0;
  });
}
