#include "vgpu/api/graph.hpp"

#include <algorithm>
#include <queue>

#include "vgpu/api/call.hpp"
#include "vgpu/api/gpu.hpp"

namespace overlap::vgpu::api {
namespace {

/// Keeps to the order of creation where the edges allow it.
std::vector<const GraphNode*> in_dependency_order(const Graph& graph) {
  const std::size_t count = graph.nodes.size();
  std::unordered_map<const GraphNode*, std::vector<std::size_t>> dependents;
  std::vector<std::size_t> missing(count);
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t i = 0; i < count; ++i) {
    for (const GraphNode* before : graph.nodes[i]->dependencies) dependents[before].push_back(i);
    missing[i] = graph.nodes[i]->dependencies.size();
    if (missing[i] == 0) ready.push(i);
  }
  std::vector<const GraphNode*> order;
  while (!ready.empty()) {
    order.push_back(graph.nodes[ready.top()].get());
    ready.pop();
    for (const std::size_t i : dependents[order.back()]) {
      if (--missing[i] == 0) ready.push(i);
    }
  }
  require(order.size() == count);
  return order;
}

/// Done ahead, while the launch can still fail whole.
void reserve_memory_for(const Command& command) {
  if (const auto* allocate = std::get_if<PoolAllocate>(&command)) {
    gpu().memory.count(gpu().memory.starting_at(pointer_to(allocate->address)), true);
  } else if (const auto* free = std::get_if<PoolFree>(&command)) {
    gpu().memory.count(gpu().memory.starting_at(pointer_to(free->address)), false);
  }
}

}  // namespace

GraphHandles& graph_handles() {
  static auto& handles = *new GraphHandles;
  return handles;
}

std::vector<cudaGraphNode_t> Graph::checked(const cudaGraphNode_t* handles, std::size_t count,
                                            const cudaGraphEdgeData* edges) const {
  require(handles != nullptr || count == 0);
  for (std::size_t i = 0; i < count; ++i) {
    node(handles[i]);
    if (edges != nullptr && (edges[i].type != 0 || edges[i].from_port != 0)) {
      refuse("A programmatic dependency between graph nodes");
    }
  }
  return {handles, handles + count};
}

GraphNode& Graph::add(Command command, std::span<const cudaGraphNode_t> dependencies, Index site) {
  std::vector<GraphNode*> before;
  for (cudaGraphNode_t dependency : dependencies) before.push_back(&node(dependency));
  GraphNode& added = *nodes.emplace_back(graph_handles().nodes.create());
  added.graph = this;
  added.command = std::move(command);
  added.site = site;
  added.dependencies = std::move(before);
  return added;
}

GraphNode& Graph::node(cudaGraphNode_t handle) const {
  GraphNode& found = node_at(handle);
  require(found.graph == this);
  return found;
}

void Graph::remove(const GraphNode& node) {
  for (const auto& other : nodes) std::erase(other->dependencies, &node);
  graph_handles().nodes.destroy(node.handle);
  std::erase_if(nodes, [&](const auto& other) { return other.get() == &node; });
}

std::shared_ptr<Graph> Graph::clone(bool as_child) const {
  auto copy = graph_handles().graphs.create();
  copy->is_child = as_child;
  std::unordered_map<const GraphNode*, GraphNode*> twin;
  for (const auto& original : nodes) {
    GraphNode& added = copy->add(original->command, {}, original->site);
    if (auto* child = std::get_if<ChildGraph>(&added.command))
      child->graph = child->graph->clone(true);
    added.cloned_from = original->handle;
    twin[original.get()] = &added;
  }
  for (const auto& original : nodes) {
    for (const GraphNode* before : original->dependencies) {
      twin[original.get()]->dependencies.push_back(twin[before]);
    }
  }
  return copy;
}

void Graph::destroy() {
  for (const auto& node : nodes) {
    if (auto* child = std::get_if<ChildGraph>(&node->command)) child->graph->destroy();
    graph_handles().nodes.destroy(node->handle);
  }
  nodes.clear();
  graph_handles().graphs.destroy(handle);
}

void Executable::lay_out(const Graph& graph, const std::vector<Index>& after) {
  for (const GraphNode* node : in_dependency_order(graph)) {
    std::vector<Index> before;
    for (const GraphNode* other : node->dependencies) before.push_back(step_of.at(other->handle));
    if (before.empty()) before = after;
    if (const auto* child = std::get_if<ChildGraph>(&node->command)) {
      const auto first = static_cast<Index>(steps.size());
      lay_out(*child->graph, before);
      for (Index inner = first; inner < steps.size(); ++inner) before.push_back(inner);
    }
    step_of[node->handle] = static_cast<Index>(steps.size());
    steps.push_back({node->command, node->site, std::move(before)});
    auto* launch = std::get_if<KernelLaunch>(&steps.back().command);
    if (launch != nullptr && (flags & cudaGraphInstantiateFlagUseNodePriority) == 0) {
      launch->priority.reset();
    }
  }
}

Executable::Step& Executable::step(cudaGraphNode_t node) {
  const auto found = step_of.find(node);
  require(found != step_of.end());
  return steps[found->second];
}

cudaGraphExecUpdateResult Executable::update(const Graph& graph) {
  Executable other{.flags = flags};
  other.lay_out(graph);
  const auto all_match = [&](const auto& same) {
    return std::equal(steps.begin(), steps.end(), other.steps.begin(), other.steps.end(), same);
  };
  if (!all_match([](const Step& a, const Step& b) { return a.after == b.after; })) {
    return cudaGraphExecUpdateErrorTopologyChanged;
  }
  if (!all_match(
          [](const Step& a, const Step& b) { return a.command.index() == b.command.index(); })) {
    return cudaGraphExecUpdateErrorNodeTypeChanged;
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    steps[i].command = std::move(other.steps[i].command);
    steps[i].site = other.steps[i].site;
  }
  return cudaGraphExecUpdateSuccess;
}

void Executable::launch(ApiCall& call, StreamState& stream) {
  for (const Step& step : steps) {
    if (step.enabled) reserve_memory_for(step.command);
  }
  Ordering& ordering = host::ordering();
  call.describe(CallKind::enqueue, &stream);
  call.charge(costs().graph_launch);
  const Node opening = ordering.begin_graph(host::this_thread(), stream.index);
  submit({call, stream, opening, call.site()}, Marker{});

  const Command nothing = Marker{};
  std::vector<Node> before;
  for (const Step& step : steps) {
    const Command& command = step.enabled ? step.command : nothing;
    before.clear();
    for (const Index earlier : step.after) before.push_back(opening + 1 + earlier);
    if (before.empty()) {
      before.push_back(opening);
      // Launches of one executable never overlap, whatever their streams.
      if (last_launch != kNone && ordering.stream_of(last_launch) != stream.index) {
        before.push_back(last_launch);
      }
    }
    if (const auto* wait = std::get_if<WaitEvent>(&command)) {
      const Node record = ordering.latest_record(wait->event->index);
      if (record != kNone) before.push_back(record);
    }
    const Node node = ordering.add_graph_node(before);
    if (const auto* record = std::get_if<RecordEvent>(&command)) {
      ordering.bind_event(record->event->index, node);
      call.describe_also(CallKind::record_event, stream, *record->event);
    }
    submit({call, stream, node, step.site, true}, command);
  }
  last_launch = ordering.end_graph();
  submit({call, stream, last_launch, call.site()}, Marker{});
}

}  // namespace overlap::vgpu::api
