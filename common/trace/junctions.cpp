#include "trace/junctions.hpp"

namespace overlap {

void Junctions::add_context(Index index, const Context& context) {
  contexts_[index].parent = context.parent;
  if (context.parent != kNone) contexts_[context.parent].green_contexts.push_back(index);
}

Junctions::Links Junctions::add_stream(Index index, const Stream& stream) {
  const Member member = stream.kind == StreamKind::legacy ? Member::legacy : Member::live;
  contexts_[stream.context].streams[index] = member;
  context_of_[index] = stream.context;
  Links links;
  for (Index context = stream.context; context != kNone; context = contexts_[context].parent) {
    const Index gate = contexts_[context].gate;
    if (gate == kNone) continue;
    links.push_back({CallKind::wait_event, linkable(index, member, stream.context), gate});
  }
  return links;
}

void Junctions::destroy_stream(Index index) {
  const auto entry = context_of_.extract(index);
  if (entry) contexts_[entry.mapped()].streams[index] = Member::destroyed;
}

Junctions::Links Junctions::record(Index context, Index event) {
  Links links;
  const Index outlet = gather(context, links);
  links.push_back({CallKind::record_event, outlet, event});
  return links;
}

Junctions::Links Junctions::wait(Index context, Index event) {
  Junction& junction = contexts_[context];
  Links links{
      {CallKind::wait_event, hidden(junction.inlet, StreamKind::non_blocking, context), event}};
  junction.gate = mark_end_of(junction.inlet, links);
  hold(context, junction.gate, links);
  return links;
}

Index Junctions::hidden(Index& stream, StreamKind kind, Index context) {
  if (stream == kNone) stream = hidden_stream_({.kind = kind, .context = context});
  return stream;
}

// A blocking stream follows the legacy stream's earlier work, and precedes its later work.
Index Junctions::linkable(Index stream, Member member, Index context) {
  if (member != Member::legacy) return stream;
  return hidden(contexts_[context].stand_in, StreamKind::blocking, context);
}

Index Junctions::mark_end_of(Index stream, Links& links) {
  links.push_back({CallKind::record_event, stream, hidden_event_()});
  return links.back().event;
}

Index Junctions::gather(Index context, Links& links) {
  Junction& junction = contexts_[context];
  const Index outlet = hidden(junction.outlet, StreamKind::non_blocking, context);
  const auto follow = [&](Index stream) {
    const Index mark = mark_end_of(stream, links);
    links.push_back({CallKind::wait_event, outlet, mark});
  };
  for (const auto& [stream, member] : junction.streams) follow(linkable(stream, member, context));
  // The outlet now stands for these, for good.
  std::erase_if(junction.streams,
                [](const auto& entry) { return entry.second == Member::destroyed; });
  for (const Index green : junction.green_contexts) follow(gather(green, links));
  return outlet;
}

void Junctions::hold(Index context, Index gate, Links& links) {
  const Junction& junction = contexts_[context];
  for (const auto& [stream, member] : junction.streams) {
    if (member == Member::destroyed) continue;
    links.push_back({CallKind::wait_event, linkable(stream, member, context), gate});
  }
  for (const Index green : junction.green_contexts) hold(green, gate, links);
}

}  // namespace overlap
