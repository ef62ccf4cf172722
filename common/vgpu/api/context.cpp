#include "vgpu/api/context.hpp"

#include <algorithm>
#include <utility>

#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"
#include "vgpu/api/gpu.hpp"
#include "vgpu/api/junction.hpp"

namespace overlap::vgpu::api {
namespace {

std::vector<int> numbers_of(const SmSet& sms) {
  std::vector<int> numbers;
  for (int sm = 0; sm < static_cast<int>(sms.size()); ++sm) {
    if (sms[sm]) numbers.push_back(sm);
  }
  return numbers;
}

}  // namespace

SmSet all_sms() { return ~(~SmSet() << gpu().profile.device.sm_count); }

ContextState& create_context(ContextState* parent, const SmSet& sms) {
  ContextState& context = *gpu().contexts.create();
  const Context record{static_cast<int>(sms.count()), parent != nullptr ? parent->index : kNone};
  context.index = gpu().journal.add(record);
  host::ordering().add_context(record);
  gpu().junctions.add_context(context.index, record);
  context.sms = sms;
  if (parent != nullptr) {
    context.root = parent;
    context.partition = gpu().scheduler.add_partition(parent->partition, numbers_of(sms));
  } else {
    context.partition = gpu().scheduler.add_context();
  }
  context.legacy_stream = &create_stream(context, StreamKind::legacy);
  return context;
}

ContextState& primary_context() {
  static ContextState& primary = create_context();
  return primary;
}

void activate(ApiCall& call, ContextState& context) {
  if (context.active) return;
  context.active = true;
  call.charge(costs().create_context);
  join_context(call, *context.legacy_stream);
  if (loads_eagerly()) load_all_libraries(call, context);
}

void deactivate(ApiCall& call, ContextState& context) {
  call.describe(CallKind::sync_device, context.legacy_stream);
  call.await(host::ordering().awaited_by_device_sync(host::this_thread(), context.index));
  context.active = false;
  context.limits.clear();
  context.per_thread_streams.clear();
  for (const auto& entry : std::exchange(context.modules, {})) unload(*entry.second);
  gpu().modules.destroy_if([&](const Module& module) { return module.context == &context; });
  gpu().events.destroy_if([&](const Event& event) { return event.context == &context; });
  gpu().streams.destroy_if([&](const StreamState& stream) {
    return stream.context == &context && stream.kind != StreamKind::legacy &&
           !stream.captured.capture;
  });
  gpu().memory.release_all_of(context);
}

void synchronize(ApiCall& call, ContextState& context) {
  forbid_any_capture(context);
  call.describe(CallKind::sync_device, context.legacy_stream);
  call.await(host::ordering().awaited_by_device_sync(host::this_thread(), context.index));
}

StreamState& create_stream(ContextState& context, StreamKind kind, int priority) {
  StreamState& stream = *gpu().streams.create();
  stream.index = gpu().add_stream({kind, priority, context.index});
  stream.kind = kind;
  stream.priority = priority;
  stream.context = &context;
  return stream;
}

cudaStream_t create_stream(ApiCall& call, ContextState& context, unsigned flags, int priority) {
  require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking);
  call.charge(costs().create_stream);
  const auto kind = flags == cudaStreamDefault ? StreamKind::blocking : StreamKind::non_blocking;
  const int clamped = std::clamp(priority, gpu().profile.greatest_priority, 0);
  StreamState& stream = create_stream(context, kind, clamped);
  call.describe(CallKind::other, &stream);
  join_context(call, stream);
  return stream.handle;
}

std::shared_ptr<Event> create_event(ContextState& context, bool timed) {
  auto event = gpu().events.create();
  event->index = gpu().event_count++;
  event->timed = timed;
  event->context = context.root;
  return event;
}

bool finished_through(ContextState& context, TaskId last) {
  std::deque<TaskId>& tasks = context.root->tasks;
  while (!tasks.empty() && gpu().scheduler.is_done(tasks.front())) tasks.pop_front();
  return tasks.empty() || tasks.front() > last;
}

void stall_until_drained(ApiCall& call, ContextState& context) {
  const TaskId last = gpu().last_task;
  if (finished_through(context, last)) return;
  call.stall_until([&] { return finished_through(context, last); });
}

}  // namespace overlap::vgpu::api
