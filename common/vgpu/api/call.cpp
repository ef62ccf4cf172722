#include "vgpu/api/call.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "vgpu/api/gpu.hpp"
#include "vgpu/api/junction.hpp"

namespace overlap::vgpu::api {

ThreadState& this_thread_state() {
  // Not thread_local, which would be gone when the destructors of globals call CUDA.
  static auto& states = *new std::deque<ThreadState>;
  const host::LibraryScope scope;
  const Index thread = host::this_thread();
  if (thread >= states.size()) states.resize(thread + 1);
  return states[thread];
}

ApiCall::ApiCall(const char* function) {
  const Entrance how = std::exchange(entrance, {});
  name_ = how.name != nullptr ? how.name : function;
  name_ = name_.substr(0, name_.find('_'));
  per_thread_ = how.per_thread;
  record_.site = how.site;
  record_.thread = host::this_thread();
  record_.start = host::now();
}

Index ApiCall::site() {
  if (record_.site == kNone) record_.site = gpu().sites.capture();
  return record_.site;
}

Index ApiCall::index() {
  if (index_ != kNone) return index_;
  record_.name = gpu().sites.name(name_);
  record_.after_clock_read = host::take_clock_read();
  site();
  index_ = gpu().journal.add(record_);
  return index_;
}

void ApiCall::describe(CallKind kind, const StreamState* stream, const Event* event) {
  record_.kind = kind;
  if (stream != nullptr) record_.stream = stream->index;
  if (event != nullptr) record_.event = event->index;
  if (index_ != kNone) gpu().journal.update(index_, record_);
  index();
}

void ApiCall::describe_also(const Link& link) {
  record_.name = gpu().sites.name(name_);
  site();
  gpu().journal.add(link.as_part_of(record_));
}

void ApiCall::check_usable() {
  require(!this_thread_state().in_host_function, cudaErrorNotPermitted);
  require(gpu().sticky_error == cudaSuccess, gpu().sticky_error);
  uses_context_ = true;
}

ContextState& ApiCall::context(CUcontext handle) {
  if (handle == nullptr) return context();
  check_usable();
  ContextState& context = *gpu().contexts.at(handle);
  require(context.active, cudaErrorContextIsDestroyed);
  return context;
}

ContextState& ApiCall::context() {
  check_usable();
  ThreadState& thread = this_thread_state();
  if (thread.contexts.empty()) {
    require(!is_driver(), cudaErrorDeviceUninitialized);
    thread.contexts.push_back(&primary_context());
  }
  ContextState& context = *thread.contexts.back();
  if (!context.active) {
    require(!is_driver() && &context == &primary_context(), cudaErrorContextIsDestroyed);
    activate(*this, context);
  }
  return context;
}

StreamState& ApiCall::stream(cudaStream_t handle) {
  if (handle == nullptr) handle = per_thread_ ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamLegacy) return *context().legacy_stream;
  if (handle == cudaStreamPerThread) {
    ContextState& current = context();
    StreamState*& own = current.per_thread_streams[record_.thread];
    if (own == nullptr) {
      own = &create_stream(current, StreamKind::blocking);
      join_context(*this, *own);
    }
    return *own;
  }
  // A stream brings its own context, so the driver needs none to be current.
  check_usable();
  if (!is_driver()) context();
  return *gpu().streams.at(handle);
}

Nanoseconds ApiCall::time() const { return host::now() + owed_; }

void ApiCall::settle() {
  index();
  host::spend(std::exchange(owed_, 0));
}

void ApiCall::stall_until(const std::function<bool()>& condition) {
  settle();
  if (condition()) return;
  host::block_until(condition);
  charge(costs().synchronize);
}

void ApiCall::stall_for(Node node) {
  stall_until([node] { return gpu().is_done(node); });
}

void ApiCall::await(const std::vector<Node>& nodes) {
  auto next = nodes.begin();
  stall_until([&] {
    while (next != nodes.end() && gpu().is_done(*next)) ++next;
    return next == nodes.end();
  });
  host::ordering().observe(record_.thread, nodes);
}

bool ApiCall::poll(const std::vector<Node>& nodes) {
  charge(costs().query);
  not_ready_ =
      !std::all_of(nodes.begin(), nodes.end(), [](Node node) { return gpu().is_done(node); });
  if (!not_ready_) host::ordering().observe(record_.thread, nodes);
  return !not_ready_;
}

Status ApiCall::run(void (*invoke)(const void*, ApiCall&), const void* body) {
  Status status;
  try {
    gpu().runtime_in_use |= !is_driver();
    if (!gpu().driver_initialised) {
      require(!is_driver() || name_ == "cuInit", cudaErrorInitializationError);
      gpu().initialise_driver();
    }
    invoke(body, *this);
    if (uses_context_) status.code = gpu().sticky_error;
  } catch (const Status& failure) {
    status = failure;
    // The driver has no such error.
    if (is_driver() && status.code == cudaErrorInvalidPitchValue) status = {cudaErrorInvalidValue};
  } catch (const std::exception& error) {
    gpu().end_with({FaultKind::unsupported, error.what(), host::now(), {site()}});
  }
  if (not_ready_) {
    host::spend_polling(owed_);
    return {cudaErrorNotReady};
  }
  if (owed_ == 0) charge(costs().call);
  record_.end = time();
  if (index_ != kNone) gpu().journal.update(index_, record_);
  settle();
  if (status.code != cudaSuccess) fail_with(status);
  return status;
}

void ApiCall::fail_with(Status status) {
  const char* error = cudaGetErrorName(status);
  if (is_driver()) {
    cuGetErrorName(status, &error);
  } else {
    this_thread_state().last_error = status;
  }
  if (error != nullptr && gpu().failures.emplace(site(), status.code).second) {
    gpu().journal.add(FailedCall{index(), error});
  }
}

Status serve(const char* function, void (*invoke)(const void*, ApiCall&), const void* body) {
  const host::LibraryScope scope;
  gpu();
  host::spend(0);
  return ApiCall(function).run(invoke, body);
}

}  // namespace overlap::vgpu::api
