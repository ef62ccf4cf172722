#include <fmt/format.h>

#include <utility>

#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"
#include "vgpu/api/peers.hpp"

using namespace overlap;
using namespace overlap::vgpu;
using namespace overlap::vgpu::api;

namespace {

const Allocation* live_allocation_at(ApiCall& call, std::uint64_t address) {
  const Allocation* allocation = call.memory().find(address);
  return allocation != nullptr && allocation->freed_by == kNone ? allocation : nullptr;
}

/// Pinned memory belongs to the device that was current when it was allocated or registered.
int device_number_of(const Allocation* allocation) {
  if (allocation == nullptr) return cudaInvalidDeviceId;
  return (allocation->device != nullptr ? allocation->device : allocation->context->device)
      ->number();
}

template <class T>
void write_as(void* data, T value) {
  required(static_cast<T*>(data)) = value;
}

/// Memory that CUDA does not know gives zeros.
void write_pointer_attribute(ApiCall& call, void* data, CUpointer_attribute attribute,
                             CUdeviceptr address) {
  const Allocation* found = live_allocation_at(call, address);
  const Allocation known = found != nullptr ? *found : Allocation{.kind = MemoryKind::pageable};
  const int type = known.kind == MemoryKind::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return write_as(data, known.context != nullptr ? known.context->handle : nullptr);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return write_as(data, found != nullptr ? type : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return write_as(data, found != nullptr ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return write_as(data, known.kind != MemoryKind::device ? address : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return write_as<int>(data, known.kind == MemoryKind::managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return write_as(data, device_number_of(found));
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return write_as(data, known.range.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return write_as(data, known.range.bytes);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return write_as(data, known.pool ? known.pool->handle : nullptr);
    case CU_POINTER_ATTRIBUTE_MAPPED: return write_as<int>(data, found != nullptr);
    default: refuse(fmt::format("CUpointer_attribute {}", static_cast<int>(attribute)));
  }
}

const Allocation& managed_range(ApiCall& call, const void* pointer, std::size_t bytes) {
  const Allocation* allocation = call.memory().find(address_of(pointer));
  require(allocation != nullptr && allocation->kind == MemoryKind::managed);
  require(bytes <= allocation->end() - address_of(pointer));
  return *allocation;
}

int device_at(ApiCall& call, cudaMemLocation location) {
  require(location.type != cudaMemLocationTypeInvalid);
  if (location.type != cudaMemLocationTypeDevice) return cudaCpuDeviceId;
  return call.device(location.id).number();
}

void check_migration_target(ApiCall& call, int device) {
  require(
      device == cudaCpuDeviceId || call.device(device).profile().device.concurrent_managed_access,
      cudaErrorInvalidDevice);
}

paging::Processor processor_numbered(int device) {
  return device == cudaCpuDeviceId ? paging::kHost : paging::gpu_numbered(device);
}

void prefetch(ApiCall& call, const void* pointer, std::size_t bytes, int device,
              cudaStream_t handle) {
  StreamState& stream = call.stream(handle);
  require(bytes > 0);
  const Allocation& allocation = managed_range(call, pointer, bytes);
  check_migration_target(call, device);
  require(allocation.pages != nullptr, cudaErrorInvalidDevice,
          "A prefetch, even to the host, needs a device with concurrent managed access.");
  forbid_capture(stream);
  issue(call, stream,
        Prefetch{allocation.pages, {address_of(pointer), bytes}, processor_numbered(device)});
}

bool names_a_device(cudaMemoryAdvise advice) {
  require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
  return advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
}

/// What the advice is about, and whether it is given or taken back.
std::pair<paging::Advice, bool> meaning_of(cudaMemoryAdvise advice) {
  using enum paging::Advice;
  switch (advice) {
    case cudaMemAdviseSetReadMostly: return {read_mostly, true};
    case cudaMemAdviseUnsetReadMostly: return {read_mostly, false};
    case cudaMemAdviseSetPreferredLocation: return {preferred_location, true};
    case cudaMemAdviseUnsetPreferredLocation: return {preferred_location, false};
    default: return {accessed_by, advice == cudaMemAdviseSetAccessedBy};
  }
}

/// `find_device` is called only for advice that names one.
template <class FindDevice>
void advise(ApiCall& call, const void* pointer, std::size_t bytes, cudaMemoryAdvise advice,
            FindDevice find_device) {
  const Allocation& allocation = managed_range(call, pointer, bytes);
  const int device = names_a_device(advice) ? find_device() : cudaCpuDeviceId;
  check_migration_target(call, device);
  if (!allocation.pages) return;
  const auto [subject, holds] = meaning_of(advice);
  allocation.pages->advise({address_of(pointer), bytes}, subject, holds,
                           processor_numbered(device));
}

Attachment attachment_for(unsigned flags) {
  if (flags == cudaMemAttachGlobal) return Attachment::global;
  if (flags == cudaMemAttachHost) return Attachment::host;
  require(flags == cudaMemAttachSingle);
  return Attachment::stream;
}

}  // namespace

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return serve(__func__, [&](ApiCall& call) {
    call.context();
    auto* address = const_cast<void*>(pointer);
    const Allocation* found = live_allocation_at(call, address_of(pointer));
    cudaPointerAttributes& result = required(attributes);
    const int device = device_number_of(found);
    switch (found != nullptr ? found->kind : MemoryKind::pageable) {
      case MemoryKind::device:
        result = {cudaMemoryTypeDevice, device,
                  can_reach(call.context(), *found) ? address : nullptr, nullptr};
        break;
      case MemoryKind::pinned: result = {cudaMemoryTypeHost, device, address, address}; break;
      case MemoryKind::managed: result = {cudaMemoryTypeManaged, device, address, address}; break;
      case MemoryKind::pageable: result = {cudaMemoryTypeUnregistered, device, nullptr, address};
    }
  });
}

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  return serve(__func__, [&](ApiCall& call) {
    const Allocation* found = live_allocation_at(call, address);
    require(found != nullptr);
    require(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || found->kind != MemoryKind::device);
    write_pointer_attribute(call, data, attribute, address);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data,
                                CUdeviceptr address) {
  return serve(__func__, [&](ApiCall& call) {
    require(attributes != nullptr && data != nullptr);
    for (unsigned i = 0; i < count; ++i)
      write_pointer_attribute(call, data[i], attributes[i], address);
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return serve(__func__, [&](ApiCall& call) {
    const Allocation* allocation = live_allocation_at(call, address);
    require(allocation != nullptr, cudaErrorSymbolNotFound);
    set_if_wanted(base, allocation->range.address);
    set_if_wanted(bytes, allocation->range.bytes);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* pointer, size_t bytes,
                                     unsigned flags) {
  return serve(__func__, [&](ApiCall& call) {
    StreamState& stream = call.stream(handle);
    const ByteRange whole = managed_range(call, pointer, bytes).range;
    require(whole.address == address_of(pointer) && (bytes == 0 || bytes == whole.bytes));
    const Attachment attachment = attachment_for(flags);
    require(attachment != Attachment::stream || stream.kind != StreamKind::legacy);
    forbid_capture(stream);
    call.memory().find(whole.address)->attached_to =
        attachment == Attachment::stream ? stream.index : kNone;
    stream.attached.insert(whole.address);
    const Node node = issue(call, stream, Marker{});
    call.runtime().tracker().attach(whole.address,
                                    {attachment, node, AttachedBy::request, call.site()});
  });
}

#if CUDART_VERSION >= 13000
#define cudaMemPrefetchAsync_v2 cudaMemPrefetchAsync
#define cudaMemAdvise_v2 cudaMemAdvise
#else
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device,
                                 cudaStream_t stream) {
  return serve(__func__, [&](ApiCall& call) { prefetch(call, pointer, bytes, device, stream); });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return serve(__func__, [&](ApiCall& call) {
    advise(call, pointer, bytes, advice, [&] { return device; });
  });
}
#endif

cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, size_t bytes, cudaMemLocation location,
                                    unsigned flags, cudaStream_t stream) {
  return serve(__func__, [&](ApiCall& call) {
    require(flags == 0);
    prefetch(call, pointer, bytes, device_at(call, location), stream);
  });
}

cudaError_t cudaMemAdvise_v2(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                             cudaMemLocation location) {
  return serve(__func__, [&](ApiCall& call) {
    advise(call, pointer, bytes, advice, [&] { return device_at(call, location); });
  });
}
