#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"

using namespace overlap;
using namespace overlap::vgpu;
using namespace overlap::vgpu::api;

namespace {

std::vector<Node> awaited_in(ApiCall& call, StreamState& stream) {
  forbid_capture(stream);
  forbid_strict_capture(call);
  return host::ordering().awaited_by_stream_sync(stream.index);
}

/// For questions that a stream does not answer while it is being captured.
const StreamState& uncaptured(ApiCall& call, cudaStream_t handle) {
  StreamState& stream = call.stream(handle);
  if (stream.captured.capture) forbid_capture(stream);
  return stream;
}

/// Once the stream's work has ended, its managed memory is attached as it was when allocated.
void detach_memory(ApiCall& call, StreamState& stream) {
  for (const std::uint64_t address : stream.attached) {
    const Allocation* memory = call.memory().find(address);
    if (memory == nullptr || memory->attached_to != stream.index || stream.captured.capture)
      continue;
    const auto initial = memory->flags == cudaMemAttachHost ? Attachment::host : Attachment::global;
    const Node node = issue(call, stream, Marker{});
    call.runtime().tracker().attach(address,
                                    {initial, node, AttachedBy::destroyed_stream, call.site()});
  }
}

/// A callback, unlike a host function, still runs after a kernel has failed.
template <class Callback>
void add_callback(ApiCall& call, cudaStream_t handle, Callback callback, void* data,
                  unsigned flags) {
  require(callback != nullptr && flags == 0);
  StreamState& stream = call.stream(handle);
  forbid_capture(stream);
  const api::Device& device = *stream.context->device;
  issue(call, stream,
        HostFunction{[=, &device] { callback(handle, CallResult{device.sticky_error()}, data); }});
}

}  // namespace

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return serve(__func__, [&](ApiCall& call) {
    created(stream) = create_stream(call, call.context(), cudaStreamDefault, 0);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return serve(__func__, [&](ApiCall& call) {
    created(stream) = create_stream(call, call.context(), flags, 0);
  });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return serve(__func__, [&](ApiCall& call) {
    created(stream) = create_stream(call, call.context(), flags, priority);
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return serve(__func__, [&](ApiCall& call) {
    StreamState& state = usable(*call.handles().streams.at(stream));
    abandon_capture(state);
    detach_memory(call, state);
    call.describe(CallKind::other, &state);
    call.runtime().junctions().destroy_stream(state.index);
    call.handles().streams.destroy(stream);
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return serve(__func__, [&](ApiCall& call) { required(priority) = call.stream(stream).priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return serve(__func__, [&](ApiCall& call) {
    const bool apart = uncaptured(call, stream).kind == StreamKind::non_blocking;
    required(flags) = apart ? cudaStreamNonBlocking : cudaStreamDefault;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return serve(__func__, [&](ApiCall& call) { required(id) = uncaptured(call, stream).index + 1; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return serve(__func__, [&](ApiCall& call) {
    required(device) = uncaptured(call, stream).context->device->number();
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  return serve(__func__, [&](ApiCall& call) {
    call.stream(stream);
    require(value != nullptr);
    // The others tune caches, fences and how the host waits, none of which is modelled.
    if (attribute == cudaStreamAttributePriority) refuse("Changing a stream's priority");
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return serve(__func__,
               [&](ApiCall& call) { required(context) = call.stream(stream).context->handle; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return serve(__func__, [&](ApiCall& call) {
    StreamState& stream = call.stream(handle);
    const std::vector<Node> nodes = awaited_in(call, stream);
    call.describe(CallKind::sync_stream, &stream);
    call.await(nodes);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return serve(__func__, [&](ApiCall& call) {
    StreamState& stream = call.stream(handle);
    if (call.poll(awaited_in(call, stream))) call.describe(CallKind::query_stream, &stream);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return serve(__func__, [&](ApiCall& call) {
    issue(call, call.stream(stream), host_function(call.device(), function, data));
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return serve(__func__, [&](ApiCall& call) { add_callback(call, stream, callback, data, flags); });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data,
                             unsigned flags) {
  return serve(__func__, [&](ApiCall& call) { add_callback(call, stream, callback, data, flags); });
}
