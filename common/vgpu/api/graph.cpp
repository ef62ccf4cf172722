#include "vgpu/api/graph.hpp"

#include <algorithm>
#include <queue>
#include <set>

#include "vgpu/api/call.hpp"
#include "vgpu/api/conditional.hpp"
#include "vgpu/api/conditional_run.hpp"
#include "vgpu/api/transfer.hpp"

namespace overlap::vgpu::api {
namespace {

/// Keeps to the order of creation where the edges allow it. Leaves out what a cycle blocks.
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
  return order;
}

/// A child graph, or a conditional node's bodies, last only as long as their node.
void destroy_graphs_of(const GraphNode& node) {
  if (const auto* child = std::get_if<ChildGraph>(&node.command)) child->graph->destroy();
  if (const auto* conditional = std::get_if<Conditional>(&node.command)) {
    for (const auto& body : conditional->bodies) body->destroy();
  }
}

}  // namespace

std::shared_ptr<Graph> create_graph(Runtime& runtime) {
  auto graph = runtime.handles().graphs.create();
  graph->runtime = &runtime;
  return graph;
}

std::vector<cudaGraphNode_t> Graph::checked(const cudaGraphNode_t* handles, std::size_t count,
                                            const cudaGraphEdgeData* edges) const {
  require(handles != nullptr || count == 0);
  for (std::size_t i = 0; i < count; ++i) {
    node(handles[i]);
    if (edges != nullptr && (edges[i].type != 0 || edges[i].from_port != 0)) {
      refuse("A programmatic edge among a capture's dependencies");
    }
  }
  return {handles, handles + count};
}

GraphNode& Graph::add(Command command, std::span<const cudaGraphNode_t> dependencies, Index site) {
  require(std::set(dependencies.begin(), dependencies.end()).size() == dependencies.size());
  std::vector<GraphNode*> before;
  for (cudaGraphNode_t dependency : dependencies) before.push_back(&node(dependency));
  if (const auto* free = std::get_if<PoolFree>(&command)) check_free(*free);
  GraphNode& added = *nodes.emplace_back(runtime->handles().graph_nodes.create());
  added.graph = this;
  added.command = std::move(command);
  added.site = site;
  added.dependencies = std::move(before);
  note_memory_of(added);
  return added;
}

void Graph::check_free(const PoolFree& free) const {
  const Allocation& allocation = runtime->memory().starting_at(pointer_to(free.address));
  const FreeNode place = allocation.graph == handle ? FreeNode::in_owner : FreeNode::elsewhere;
  require(allocation.origin == MemoryOrigin::graph);
  require(allocation.free_node == FreeNode::none || allocation.free_node == place);
  require(!freed.contains(free.address));
}

void Graph::note_memory_of(const GraphNode& node) {
  if (const auto* allocate = std::get_if<PoolAllocate>(&node.command)) {
    Allocation& allocation = *runtime->memory().find(allocate->address);
    allocation.graph = handle;
    allocation.free_node = FreeNode::none;
    allocated.try_emplace(allocate->address, &node);
    freed.erase(allocate->address);
    has_memory_nodes = true;
  } else if (const auto* free = std::get_if<PoolFree>(&node.command)) {
    Allocation& allocation = *runtime->memory().find(free->address);
    allocation.free_node = allocation.graph == handle ? FreeNode::in_owner : FreeNode::elsewhere;
    freed[free->address] = &node;
    has_memory_nodes = true;
  } else if (const auto* child = std::get_if<ChildGraph>(&node.command)) {
    has_memory_nodes |= child->graph->has_memory_nodes;
  }
}

const PoolAllocate* Graph::reusable_allocation(std::size_t bytes, const Device& device,
                                               std::span<const cudaGraphNode_t> after) const {
  std::map<const GraphNode*, const PoolAllocate*> candidates;  // By the node that frees it.
  for (const auto& [address, free] : freed) {
    const auto own = allocated.find(address);
    if (own == allocated.end()) continue;
    const Allocation& allocation = *runtime->memory().find(address);
    if (allocation.range.bytes == bytes && allocation.device == &device)
      candidates[free] = &std::get<PoolAllocate>(own->second->command);
  }
  if (candidates.empty()) return nullptr;
  std::queue<const GraphNode*> earlier;
  std::set<const GraphNode*> seen;
  for (cudaGraphNode_t dependency : after) earlier.push(&node(dependency));
  for (; !earlier.empty(); earlier.pop()) {
    if (const auto found = candidates.find(earlier.front()); found != candidates.end())
      return found->second;
    for (const GraphNode* before : earlier.front()->dependencies) {
      if (seen.insert(before).second) earlier.push(before);
    }
  }
  return nullptr;
}

GraphNode& Graph::node(cudaGraphNode_t handle) const {
  GraphNode& found = *runtime->handles().graph_nodes.at(handle);
  require(found.graph == this);
  return found;
}

const GraphNode* Graph::blocked_node() const {
  const std::vector<const GraphNode*> order = in_dependency_order(*this);
  const std::set<const GraphNode*> reached(order.begin(), order.end());
  for (const auto& node : nodes) {
    if (!reached.contains(node.get())) return node.get();
  }
  return nullptr;
}

void Graph::remove(const GraphNode& node) {
  for (const auto& other : nodes) {
    std::erase(other->dependencies, &node);
    std::erase(other->primaries, &node);
  }
  destroy_graphs_of(node);
  runtime->handles().graph_nodes.destroy(node.handle);
  std::erase_if(nodes, [&](const auto& other) { return other.get() == &node; });
}

std::shared_ptr<Graph> Graph::clone(bool as_child) const {
  require(!has_memory_nodes && !has_conditions(), cudaErrorNotSupported);
  auto copy = create_graph(*runtime);
  copy->is_child = as_child;
  std::unordered_map<const GraphNode*, GraphNode*> twin;
  for (const auto& original : nodes) {
    GraphNode& added = copy->add(original->command, {}, original->site);
    if (auto* child = std::get_if<ChildGraph>(&added.command))
      child->graph = child->graph->clone(true);
    added.exit_rank = original->exit_rank;
    added.cloned_from = original->handle;
    twin[original.get()] = &added;
  }
  for (const auto& original : nodes) {
    for (const GraphNode* before : original->dependencies) {
      twin[original.get()]->dependencies.push_back(twin[before]);
    }
    for (const GraphNode* before : original->primaries) {
      twin[original.get()]->primaries.push_back(twin[before]);
    }
  }
  return copy;
}

void Graph::destroy() {
  for (const auto& node : nodes) {
    destroy_graphs_of(*node);
    runtime->handles().graph_nodes.destroy(node->handle);
  }
  nodes.clear();
  allocated.clear();
  freed.clear();
  conditions.clear();
  runtime->handles().graphs.destroy(handle);
}

void Executable::lay_out(const Graph& graph, const std::vector<Index>& after) {
  const std::vector<const GraphNode*> order = in_dependency_order(graph);
  require(order.size() == graph.nodes.size());
  check_conditions_used(graph);
  for (const GraphNode* node : order) {
    std::vector<Index> before;
    for (const GraphNode* other : node->dependencies) before.push_back(step_of.at(other->handle));
    if (before.empty()) before = after;
    const auto first = static_cast<Index>(steps.size());
    if (const auto* child = std::get_if<ChildGraph>(&node->command)) {
      lay_out(*child->graph, before);
    } else if (const auto* conditional = std::get_if<Conditional>(&node->command)) {
      lay_out_bodies(*this, *conditional, before);
    }
    for (Index inner = first; inner < steps.size(); ++inner) before.push_back(inner);
    step_of[node->handle] = static_cast<Index>(steps.size());
    steps.push_back(
        {node->command, node->site, std::move(before), node->handle, node->exit_rank, first});
    for (const GraphNode* other : node->primaries)
      steps.back().primaries.push_back(step_of.at(other->handle));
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

// Done ahead, while the launch can still fail whole.
std::uint64_t Executable::reserve_memory(MemoryTable& memory) const {
  const bool frees_first = (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  std::vector<std::pair<Allocation*, bool>> changes;
  std::set<std::uint64_t> allocated;
  for (const Step& step : steps) {
    if (const auto* allocate = std::get_if<PoolAllocate>(&step.command)) {
      changes.emplace_back(memory.find(allocate->address), true);
      require(frees_first || !changes.back().first->counted);
      allocated.insert(allocate->address);
    } else if (const auto* free = std::get_if<PoolFree>(&step.command)) {
      changes.emplace_back(&memory.starting_at(pointer_to(free->address)), false);
      require(allocated.contains(free->address) || changes.back().first->counted);
    }
  }
  for (const auto& [allocation, counted] : changes) memory.count(*allocation, counted);
  std::uint64_t scratch = 0;
  for (const std::uint64_t address : allocated) {
    const Allocation& allocation = *memory.find(address);
    if (!allocation.counted) scratch += allocation.range.bytes;
  }
  return scratch;
}

Index Executable::journal_topology(Journal& journal) const {
  GraphTopology record;
  for (const Step& step : steps) record.nodes.push_back({step.after, step.site});
  return journal.add(record);
}

std::vector<Node> Executable::open(ApiCall& call, StreamState& stream) const {
  call.describe(CallKind::enqueue, &stream);
  const Node opening = host::ordering().begin_graph(host::this_thread(), stream.index);
  submit({call, stream, opening, call.site()}, Marker{});
  // Launches of one executable never overlap, whatever their streams.
  if (last_launch == kNone || host::ordering().stream_of(last_launch) == stream.index) {
    return {opening};
  }
  return {opening, last_launch};
}

void Executable::upload(ApiCall& call, StreamState& stream) {
  const Node node = host::ordering().add_graph_node(open(call, stream));
  submit({call, stream, node, call.site()}, Marker{});
  last_launch = host::ordering().end_graph();
  submit({call, stream, last_launch, call.site()}, Marker{});
}

void Executable::launch(ApiCall& call, StreamState& stream) {
  if (call.runtime().rehearsal().skips(*this)) return;
  const std::uint64_t scratch = reserve_memory(call.memory());
  if (topology == kNone) topology = journal_topology(call.runtime().journal());
  call.set_graph(topology);
  Ordering& ordering = host::ordering();
  call.charge(call.costs().graph_launch);
  const std::vector<Node> before_roots = open(call, stream);
  const Node opening = before_roots.front();

  const Command nothing = Marker{};
  std::vector<Node> before, holding;
  bool has_downloaded = false;
  for (const Step& step : steps) {
    const auto graph_node = static_cast<Index>(&step - steps.data());
    // A body's steps only keep their places here. Their conditional node runs them.
    const Command& command = step.enabled && step.holder == kNone ? step.command : nothing;
    before.clear();
    for (const Index earlier : step.after) before.push_back(opening + 1 + earlier);
    if (before.empty()) before = before_roots;
    if (std::holds_alternative<Conditional>(command)) {
      issue_conditional(call, stream, *this, graph_node, before, before_roots);
      continue;
    }
    if (const auto* wait = std::get_if<WaitEvent>(&command)) {
      const Node record = ordering.latest_record(wait->event->index);
      if (record != kNone) before.push_back(record);
    }
    const Node node = ordering.add_graph_node(before);
    if (const auto* record = std::get_if<RecordEvent>(&command)) {
      ordering.bind_event(record->event->index, node);
      call.describe_also({CallKind::record_event, stream.index, record->event->index});
    }
    if (const auto* copy = std::get_if<Copy>(&command)) {
      // As in a stream, the call reads a pageable source, even if a host node has yet to write it.
      // Only a download that could be the source is waited for.
      const bool from_pageable = copy->from.kind == MemoryKind::pageable;
      Copy ready = *copy;
      ready.staged = from_pageable && !has_downloaded;
      if (holds_host(call.device(), ready) || (from_pageable && has_downloaded))
        holding.push_back(node);
      has_downloaded |= copy->to.kind == MemoryKind::pageable;
      submit({call, stream, node, step.site, graph_node}, ready);
    } else {
      std::vector<Node> primaries;
      for (const Index earlier : step.primaries) primaries.push_back(opening + 1 + earlier);
      submit({call, stream, node, step.site, graph_node, primaries}, command);
    }
  }
  last_launch = ordering.end_graph();
  submit({call, stream, last_launch, call.site()}, Marker{});
  stream.context->device->graph_memory().add_launch(call.runtime(), stream.index, last_launch,
                                                    scratch);
  for (const Node copy : holding) call.stall_for(copy);
}

}  // namespace overlap::vgpu::api
