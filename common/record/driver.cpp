#include "record/driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

namespace overlap::record {
namespace {

int hardware_queues() {
  constexpr int kDefault = 8;
  constexpr int kMost = 32;
  const char* setting = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  const int asked = setting != nullptr ? std::atoi(setting) : 0;
  return asked > 0 ? std::min(asked, kMost) : kDefault;
}

double number_in(const std::string& path, double otherwise) {
  double number = 0;
  return std::ifstream(path) >> number ? number : otherwise;
}

/// Estimated from the PCIe link, since a trial copy would disturb the program; 0 if there is none.
std::uint64_t link_bytes_per_us(CUdevice device) {
  constexpr double kPayloadShare = 0.83;
  constexpr double kFewestLanes = 4;  // With fewer, the data goes another way, as over NVLink.
  std::array<char, 32> bus{};
  OVERLAP_DRIVER(cuDeviceGetPCIBusId)(bus.data(), bus.size() - 1, device);
  std::string folder = "/sys/bus/pci/devices/";
  for (const char letter : std::string(bus.data()))
    folder += static_cast<char>(std::tolower(letter));
  const double lanes = number_in(folder + "/current_link_width", 0);
  // An idle link slows down, so its speed is the lesser of the card's and the slot's best.
  const double card = number_in(folder + "/max_link_speed", 0);
  const double gigabits = std::min(card, number_in(folder + "/../max_link_speed", card));
  return lanes < kFewestLanes ? 0 : std::llround(lanes * gigabits * 1000 / 8 * kPayloadShare);
}

}  // namespace

void* driver_symbol(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* const symbol = driver != nullptr ? dlsym(driver, name) : nullptr;
  if (symbol == nullptr) {
    throw std::runtime_error(std::string("the CUDA driver lacks ") + name + ": update the driver");
  }
  return symbol;
}

Device describe_device(CUdevice device) {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    OVERLAP_DRIVER(cuDeviceGetAttribute)(&value, which, device);
    return value;
  };
  std::array<char, 256> name{};
  OVERLAP_DRIVER(cuDeviceGetName)(name.data(), name.size() - 1, device);
  std::size_t memory_bytes = 0;
  OVERLAP_DRIVER(cuDeviceTotalMem)(&memory_bytes, device);
  return {
      .name = name.data(),
      .compute_major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
      .compute_minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .blocks_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      .registers_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
      .shared_bytes_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .shared_bytes_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .reserved_shared_bytes_per_block =
          attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
      .copy_engines = attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
      .hardware_queues = hardware_queues(),
      .concurrent_managed_access = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0,
      .memory_bytes = memory_bytes,
      .link_bytes_per_us = link_bytes_per_us(device),
  };
}

CUcontext current_context() {
  CUcontext context = nullptr;
  OVERLAP_DRIVER(cuCtxGetCurrent)(&context);
  return context;
}

CUcontext primary_context(CUdevice device) {
  CUcontext context = nullptr;
  if (OVERLAP_DRIVER(cuDevicePrimaryCtxRetain)(&context, device) == CUDA_SUCCESS) {
    OVERLAP_DRIVER(cuDevicePrimaryCtxRelease)(device);
  }
  return context;
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  OVERLAP_DRIVER(cuStreamIsCapturing)(stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool is_host_memory(CUdeviceptr address) {
  void* on_host = nullptr;
  OVERLAP_DRIVER(cuPointerGetAttribute)(&on_host, CU_POINTER_ATTRIBUTE_HOST_POINTER, address);
  return on_host != nullptr;
}

std::vector<std::size_t> parameter_sizes(CUfunction function) {
  std::vector<std::size_t> sizes;
  std::size_t offset = 0;
  std::size_t size = 0;
  // Each of the two queries refuses the other's kind of handle, and an index past the last.
  const auto collect = [&](auto query, auto handle) {
    while (query(handle, sizes.size(), &offset, &size) == CUDA_SUCCESS) sizes.push_back(size);
  };
  collect(OVERLAP_DRIVER(cuFuncGetParamInfo), function);
  if (sizes.empty()) {
    collect(OVERLAP_DRIVER(cuKernelGetParamInfo), reinterpret_cast<CUkernel>(function));
  }
  return sizes;
}

}  // namespace overlap::record
