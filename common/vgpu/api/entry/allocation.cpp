#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"
#include "vgpu/api/peers.hpp"

using namespace overlap;
using namespace overlap::vgpu;
using namespace overlap::vgpu::api;

namespace {

constexpr unsigned kHostAllocFlags =
    cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;

constexpr unsigned kHostRegisterFlags = cudaHostRegisterPortable | cudaHostRegisterMapped |
                                        cudaHostRegisterIoMemory | cudaHostRegisterReadOnly;

void charge_for(ApiCall& call, const Allocation& allocation) {
  const bool pins = allocation.kind == MemoryKind::pinned;
  const auto mebibytes = static_cast<Nanoseconds>(allocation.range.bytes >> 20);
  call.charge(pins ? call.costs().pin + call.costs().pin_per_mib * mebibytes
                   : call.costs().allocate + call.costs().allocate_per_mib * mebibytes);
  call.describe(CallKind::allocate);
}

void* allocate(ApiCall& call, std::size_t bytes, MemoryKind kind, unsigned flags = 0) {
  const ContextState* context = call.context().root;
  require(bytes > 0 || !call.is_driver() || kind == MemoryKind::pinned);
  if (bytes == 0) return nullptr;
  forbid_strict_capture(call);
  const Allocation& allocation = call.memory().allocate({.range = {0, bytes},
                                                         .kind = kind,
                                                         .device = context->device,
                                                         .context = context,
                                                         .flags = flags,
                                                         .site = call.site()});
  charge_for(call, allocation);
  return pointer_to(allocation.range.address);
}

void* allocate_rows(ApiCall& call, std::size_t& pitch, std::size_t width, std::size_t rows) {
  if (rows == 0) width = 0;
  pitch = round_up(width, kPitchAlignment);
  std::size_t bytes = 0;
  require(pitch >= width && !__builtin_mul_overflow(pitch, rows, &bytes),
          cudaErrorMemoryAllocation);
  return allocate(call, bytes, MemoryKind::device);
}

/// A free waits for running work, as hardware does, but nothing may rely on that.
void release(ApiCall& call, std::uint64_t address) {
  const Allocation& allocation = *call.memory().find(address);
  const bool is_local = allocation.context->device == &call.device();
  ContextState& owner =
      is_local ? call.context() : *call.handles().contexts.at(allocation.context->handle);
  call.describe(CallKind::free, owner.legacy_stream);
  stall_for_other_devices(call, allocation);
  stall_until_drained(call, owner);
  call.charge(call.costs().free);
  call.memory().release(address);
}

const Allocation& pinned_at(ApiCall& call, const void* pointer) {
  const Allocation* allocation = call.memory().find(address_of(pointer));
  require(allocation != nullptr && allocation->kind == MemoryKind::pinned);
  return *allocation;
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return serve(__func__, [&](ApiCall& call) {
    created(pointer) = nullptr;
    *pointer = allocate(call, bytes, MemoryKind::device);
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return serve(__func__, [&](ApiCall& call) {
    created(pointer) = allocate_rows(call, required(pitch), width, height);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* pointer, size_t* pitch, size_t width, size_t height,
                         unsigned element_bytes) {
  return serve(__func__, [&](ApiCall& call) {
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    created(pointer) = address_of(allocate_rows(call, required(pitch), width, height));
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  return serve(__func__, [&](ApiCall& call) {
    std::size_t rows = 0;
    require(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
    created(box) = {nullptr, 0, extent.width, extent.height};
    box->ptr = allocate_rows(call, box->pitch, extent.width, rows);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return serve(__func__, [&](ApiCall& call) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    require(bytes > 0, cudaErrorInvalidValue, "It asks for 0 bytes.");
    created(pointer) = allocate(call, bytes, MemoryKind::managed, flags);
    if (flags == cudaMemAttachHost) {
      call.runtime().tracker().attach(address_of(*pointer),
                                      {.attachment = Attachment::host, .site = call.site()});
    }
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return serve(__func__, [&](ApiCall& call) {
    created(pointer) = allocate(call, bytes, MemoryKind::pinned);
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return serve(__func__, [&](ApiCall& call) {
    require((flags & ~kHostAllocFlags) == 0);
    created(pointer) = allocate(call, bytes, MemoryKind::pinned, flags);
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return serve(__func__, [&](ApiCall& call) {
    const Allocation request{.range = {address_of(pointer), bytes},
                             .kind = MemoryKind::pinned,
                             .origin = MemoryOrigin::registered,
                             .context = call.context().root,
                             .flags = flags};
    forbid_strict_capture(call);
    require(pointer != nullptr && request.end() > request.range.address);
    const Allocation* known = call.memory().find(request.range.address);
    require((flags & ~kHostRegisterFlags) == 0);
    require(known == nullptr || known->origin == MemoryOrigin::registered);
    require(!call.memory().overlaps(request.range), cudaErrorHostMemoryAlreadyRegistered);
    charge_for(call, call.memory().adopt(request));
  });
}

cudaError_t cudaFree(void* pointer) {
  return serve(__func__, [&](ApiCall& call) {
    ContextState& context = call.context();
    forbid_strict_capture(call);
    if (pointer == nullptr) return;
    Allocation& allocation = call.memory().starting_at(pointer);
    require(allocation.kind != MemoryKind::pinned, cudaErrorInvalidValue,
            "That is pinned host memory, which cudaFreeHost or cudaHostUnregister gives back.");
    require(allocation.origin != MemoryOrigin::variable);
    if (allocation.origin == MemoryOrigin::allocated) {
      require(allocation.freed_by == kNone);
      return release(call, address_of(pointer));
    }
    // This waits for nothing with pool memory, so it races with any use that it has not seen end.
    require(allocation.counted);
    call.describe(CallKind::free);
    const ByteRange range = allocation.range;
    call.runtime().tracker().record_host(
        host::this_thread(),
        {Touch::write, call.site(), page_runs(range.address, range.bytes), true}, call.time());
    call.memory().count(allocation, false);
    if (allocation.graph == nullptr) context.device->retire(address_of(pointer), context);
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return serve(__func__, [&](ApiCall& call) {
    call.context();
    forbid_strict_capture(call);
    if (pointer == nullptr) return;
    const Allocation& allocation = call.memory().starting_at(pointer);
    require(allocation.kind == MemoryKind::pinned && allocation.origin == MemoryOrigin::allocated);
    release(call, address_of(pointer));
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return serve(__func__, [&](ApiCall& call) {
    forbid_strict_capture(call);
    require(pointer != nullptr);
    require(call.memory().find(address_of(pointer)) != nullptr, cudaErrorHostMemoryNotRegistered);
    require(call.memory().starting_at(pointer).origin == MemoryOrigin::registered);
    release(call, address_of(pointer));
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
  return serve(__func__, [&](ApiCall& call) {
    require(flags == 0);
    pinned_at(call, pointer);
    required(device_pointer) = pointer;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return serve(__func__, [&](ApiCall& call) {
    required(flags) = pinned_at(call, pointer).flags | cudaHostAllocMapped;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return serve(__func__, [&](ApiCall& call) {
    call.context();
    set_if_wanted(free, call.device().free_bytes());
    set_if_wanted(total, call.device().profile().device.memory_bytes);
  });
}
