#pragma once

// Events of a whole green context, built from plain records and waits so that a trace can hold
// them.

#include "vgpu/api/context.hpp"

namespace overlap::vgpu::api {

/// Has the event stand for all the work issued to the green context so far.
void record_in_context(ApiCall& call, ContextState& green, const std::shared_ptr<Event>& event);
/// Has all later work of the green context follow the event.
void wait_in_context(ApiCall& call, ContextState& green, const std::shared_ptr<Event>& event);
/// Has the stream follow what its context has waited for.
void pass_gate(ApiCall& call, StreamState& stream);

}  // namespace overlap::vgpu::api
