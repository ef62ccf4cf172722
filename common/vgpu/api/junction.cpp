#include "vgpu/api/junction.hpp"

#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"
#include "vgpu/api/gpu.hpp"

namespace overlap::vgpu::api {
namespace {

void add_record(ApiCall& call, StreamState& stream, const std::shared_ptr<Event>& event) {
  call.describe_also(CallKind::record_event, stream, *event);
  const Node node = host::ordering().record_event(host::this_thread(), stream.index, event->index);
  submit({call, stream, node}, RecordEvent{event});
}

void add_wait(ApiCall& call, StreamState& stream, const std::shared_ptr<Event>& event) {
  call.describe_also(CallKind::wait_event, stream, *event);
  const Node node = host::ordering().wait_event(host::this_thread(), stream.index, event->index);
  submit({call, stream, node}, WaitEvent{event});
}

std::shared_ptr<Event> mark_end_of(ApiCall& call, StreamState& stream) {
  auto mark = create_event(*stream.context, false);
  gpu().events.destroy(mark->handle);  // The program never sees it.
  add_record(call, stream, mark);
  return mark;
}

StreamState& hidden_stream(ContextState& green, StreamState*& stream) {
  if (stream == nullptr) {
    stream = &create_stream(green, StreamKind::non_blocking);
    green.junction.streams.pop_back();
  }
  return *stream;
}

}  // namespace

void record_in_context(ApiCall& call, ContextState& green, const std::shared_ptr<Event>& event) {
  require(event->context == green.root, cudaErrorInvalidResourceHandle);
  forbid_any_capture(green);
  StreamState& hub = hidden_stream(green, green.junction.outlet);
  for (const auto& stream : green.junction.streams) add_wait(call, hub, mark_end_of(call, *stream));
  add_record(call, hub, event);
}

void wait_in_context(ApiCall& call, ContextState& green, const std::shared_ptr<Event>& event) {
  forbid_any_capture(green);
  forbid_capture(*event);
  StreamState& hub = hidden_stream(green, green.junction.inlet);
  add_wait(call, hub, event);
  green.junction.gate = mark_end_of(call, hub);
  for (const auto& stream : green.junction.streams) pass_gate(call, *stream);
}

void pass_gate(ApiCall& call, StreamState& stream) {
  if (const auto& gate = stream.context->junction.gate) add_wait(call, stream, gate);
}

}  // namespace overlap::vgpu::api
