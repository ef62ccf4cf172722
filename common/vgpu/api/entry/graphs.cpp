#include <algorithm>

#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"
#include "vgpu/api/graph_edges.hpp"
#include "vgpu/api/graph_update.hpp"

using namespace overlap;
using namespace overlap::vgpu::api;

namespace {

/// With no array, gives the count. With one, fills it as far as it goes, and the rest with null.
void give_nodes(const std::vector<cudaGraphNode_t>& found, cudaGraphNode_t* nodes, size_t* count) {
  const std::size_t room = nodes != nullptr ? required(count) : 0;
  for (std::size_t i = 0; i < room; ++i) nodes[i] = i < found.size() ? found[i] : nullptr;
  required(count) = nodes != nullptr ? std::min(room, found.size()) : found.size();
}

/// The same for the nodes at one end of some edges. Only an ordinary edge's data may be left out.
void give_edges(const std::vector<cudaGraphNode_t>& found,
                const std::vector<cudaGraphEdgeData>& data, cudaGraphNode_t* nodes, size_t* count,
                cudaGraphEdgeData* edges = nullptr) {
  const std::size_t room = nodes != nullptr ? required(count) : 0;
  for (std::size_t i = 0; i < room; ++i) {
    const cudaGraphEdgeData edge = i < data.size() ? data[i] : cudaGraphEdgeData{};
    require(edges != nullptr || edge.type == cudaGraphDependencyTypeDefault, cudaErrorLossyQuery);
    if (edges != nullptr) edges[i] = edge;
  }
  give_nodes(found, nodes, count);
}

template <class Predicate>
std::vector<cudaGraphNode_t> nodes_where(const Graph& graph, Predicate wanted) {
  std::vector<cudaGraphNode_t> found;
  for (const auto& node : graph.nodes) {
    if (wanted(*node)) found.push_back(node->handle);
  }
  return found;
}

bool depends_on(const GraphNode& node, const GraphNode& other) {
  return std::count(node.dependencies.begin(), node.dependencies.end(), &other) > 0;
}

void add_edges(const Graph& graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
               std::size_t count, const cudaGraphEdgeData* edges = nullptr) {
  graph.checked(from, count);
  graph.checked(to, count);
  for (std::size_t i = 0; i < count; ++i) {
    GraphNode& earlier = graph.node(from[i]);
    GraphNode& later = graph.node(to[i]);
    require(&earlier != &later && !depends_on(later, earlier));
    if (is_programmatic(edge_at(edges, i), earlier.command, later.command))
      later.primaries.push_back(&earlier);
    later.dependencies.push_back(&earlier);
  }
}

cudaGraphExec_t instantiate(ApiCall& call, cudaGraph_t handle, unsigned long long flags) {
  call.context();
  forbid_strict_capture(call);
  Graph& graph = call.graph(handle);
  if (flags & cudaGraphInstantiateFlagDeviceLaunch) refuse("A graph for launch from the device");
  require((flags & ~(cudaGraphInstantiateFlagAutoFreeOnLaunch |
                     cudaGraphInstantiateFlagUseNodePriority)) == 0);
  require(graph.holder == nullptr, cudaErrorNotSupported,
          "The body of a conditional node cannot be instantiated on its own.");
  require(!(graph.has_memory_nodes || graph.has_conditions()) ||
              !call.handles().executables.contains(graph.latest_executable),
          cudaErrorNotSupported);
  Executable laid_out{.flags = flags};
  laid_out.lay_out(graph);
  call.charge(call.costs().instantiate_node * static_cast<Nanoseconds>(laid_out.steps.size()));
  Executable& executable = *call.handles().executables.create();
  graph.latest_executable = laid_out.handle = executable.handle;
  executable = std::move(laid_out);
  return executable.handle;
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return serve(__func__, [&](ApiCall& call) {
    require(flags == 0);
    created(graph) = create_graph(call.runtime())->handle;
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return serve(__func__,
               [&](ApiCall& call) { created(clone) = call.graph(graph).clone()->handle; });
}

cudaError_t cudaGraphDestroy(cudaGraph_t handle) {
  return serve(__func__, [&](ApiCall& call) {
    Graph& graph = call.graph(handle);
    require(!graph.is_child);
    require(!graph.being_captured, cudaErrorIllegalState);
    graph.destroy();
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return serve(__func__, [&](ApiCall& call) {
    const GraphNode& node = call.node(handle);
    require(!node.graph->being_captured, cudaErrorIllegalState);
    require(!node.graph->has_memory_nodes, cudaErrorNotSupported);
    node.graph->remove(node);
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t original,
                                     cudaGraph_t clone) {
  return serve(__func__, [&](ApiCall& call) {
    const auto found = nodes_where(
        call.graph(clone), [&](const GraphNode& node) { return node.cloned_from == original; });
    require(original != nullptr && !found.empty());
    required(twin) = found.front();
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve(__func__, [&](ApiCall& call) {
    give_nodes(nodes_where(call.graph(graph), [](const GraphNode&) { return true; }), nodes, count);
  });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve(__func__, [&](ApiCall& call) {
    const auto is_root = [](const GraphNode& node) { return node.dependencies.empty(); };
    give_nodes(nodes_where(call.graph(graph), is_root), nodes, count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              FROM_CUDA_13(cudaGraphEdgeData* edges, ) size_t* count) {
  return serve(__func__, [&](ApiCall& call) {
    require((from == nullptr) == (to == nullptr));
    std::vector<cudaGraphNode_t> sources, targets;
    std::vector<cudaGraphEdgeData> data;
    for (const auto& node : call.graph(graph).nodes) {
      for (const GraphNode* before : node->dependencies) {
        sources.push_back(before->handle);
        data.push_back(edge_between(*before, *node));
      }
      targets.resize(sources.size(), node->handle);
    }
    std::size_t room = required(count);
    give_nodes(sources, from, &room);
    give_edges(targets, data, to, count FROM_CUDA_13(, edges));
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         FROM_CUDA_13(cudaGraphEdgeData* edges, ) size_t* count) {
  return serve(__func__, [&](ApiCall& call) {
    std::vector<cudaGraphNode_t> found;
    std::vector<cudaGraphEdgeData> data;
    for (const GraphNode* before : call.node(node).dependencies) {
      found.push_back(before->handle);
      data.push_back(edge_between(*before, call.node(node)));
    }
    give_edges(found, data, nodes, count FROM_CUDA_13(, edges));
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t* nodes,
                                           FROM_CUDA_13(cudaGraphEdgeData* edges, ) size_t* count) {
  return serve(__func__, [&](ApiCall& call) {
    const GraphNode& node = call.node(handle);
    const auto follows = [&](const GraphNode& other) { return depends_on(other, node); };
    const std::vector<cudaGraphNode_t> found = nodes_where(*node.graph, follows);
    std::vector<cudaGraphEdgeData> data;
    data.reserve(found.size());
    for (cudaGraphNode_t later : found) data.push_back(edge_between(node, call.node(later)));
    give_edges(found, data, nodes, count FROM_CUDA_13(, edges));
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to,
                                     FROM_CUDA_13(const cudaGraphEdgeData* edges, ) size_t count) {
  return serve(__func__, [&](ApiCall& call) {
    add_edges(call.graph(handle), from, to, count FROM_CUDA_13(, edges));
  });
}

#if CUDART_VERSION < 13000
cudaError_t cudaGraphAddDependencies_v2(cudaGraph_t handle, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
                                        size_t count) {
  return serve(__func__,
               [&](ApiCall& call) { add_edges(call.graph(handle), from, to, count, edges); });
}
#endif

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t handle, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to,
                                        FROM_CUDA_13(const cudaGraphEdgeData* /*edges*/, )
                                            size_t count) {
  return serve(__func__, [&](ApiCall& call) {
    const Graph& graph = call.graph(handle);
    graph.checked(from, count);
    graph.checked(to, count);
    require(count == 0 || !graph.has_memory_nodes, cudaErrorNotSupported);
    for (std::size_t i = 0; i < count; ++i) {
      require(std::erase(call.node(to[i]).dependencies, &call.node(from[i])) > 0);
      std::erase(call.node(to[i]).primaries, &call.node(from[i]));
    }
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return serve(__func__,
               [&](ApiCall& call) { created(executable) = instantiate(call, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  next_call.name = __func__;
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return serve(__func__, [&](ApiCall& call) {
    required(parameters).errNode_out = nullptr;
    parameters->result_out = cudaGraphInstantiateError;
    if (const GraphNode* blocked = call.graph(graph).blocked_node()) {
      parameters->errNode_out = blocked->handle;
      parameters->result_out = cudaGraphInstantiateInvalidStructure;
    }
    const unsigned long long upload = parameters->flags & cudaGraphInstantiateFlagUpload;
    created(executable) = instantiate(call, graph, parameters->flags - upload);
    if (upload != 0)
      call.executable(*executable).upload(call, call.stream(parameters->uploadStream));
    parameters->result_out = cudaGraphInstantiateSuccess;
  });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return serve(__func__,
               [&](ApiCall& call) { required(flags) = call.executable(executable).flags; });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return serve(__func__, [&](ApiCall& call) {
    required(info) = {cudaGraphExecUpdateError};
    *info = update(call.executable(executable), call.graph(graph));
    require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return serve(__func__, [&](ApiCall& call) {
    forbid_capture(call.stream(stream));
    call.executable(executable).upload(call, call.stream(stream));
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return serve(__func__, [&](ApiCall& call) {
    forbid_capture(call.stream(stream));
    call.executable(executable).launch(call, call.stream(stream));
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return serve(__func__, [&](ApiCall& call) { call.handles().executables.destroy(executable); });
}
