#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "vgpu/api/command.hpp"

namespace overlap::vgpu::api {

struct GraphNode : Handled<cudaGraphNode_t> {
  Graph* graph = nullptr;
  Command command;
  Index site = kNone;  ///< Of the call that captured or added it.
  std::vector<GraphNode*> dependencies;
  cudaGraphNode_t cloned_from = nullptr;
  std::vector<void*> arguments;  ///< Lent out by cudaGraphKernelNodeGetParams.
};

struct Graph : Handled<cudaGraph_t> {
  std::vector<std::shared_ptr<GraphNode>> nodes;  ///< In order of creation.
  bool is_child = false;
  bool being_captured = false;

  /// The program's list of this graph's nodes. Refuses any edge but a plain one.
  std::vector<cudaGraphNode_t> checked(const cudaGraphNode_t* handles, std::size_t count,
                                       const cudaGraphEdgeData* edges = nullptr) const;
  GraphNode& add(Command command, std::span<const cudaGraphNode_t> dependencies, Index site);
  /// Throws unless the node is one of this graph's.
  GraphNode& node(cudaGraphNode_t handle) const;
  void remove(const GraphNode& node);
  std::shared_ptr<Graph> clone(bool as_child = false) const;
  /// Makes its handle, and those of all that it holds, invalid.
  void destroy();
};

/// A graph laid flat, with each step after those that it depends on.
struct Executable : Handled<cudaGraphExec_t> {
  struct Step {
    Command command;
    Index site = kNone;
    std::vector<Index> after;
    bool enabled = true;
  };

  std::vector<Step> steps;
  std::unordered_map<cudaGraphNode_t, Index> step_of;
  unsigned long long flags = 0;
  Node last_launch = kNone;

  /// Throws if the graph has a cycle. Its roots follow the steps in `after`.
  void lay_out(const Graph& graph, const std::vector<Index>& after = {});
  Step& step(cudaGraphNode_t node);
  /// Takes the parameters of a graph of the same shape.
  cudaGraphExecUpdateResult update(const Graph& graph);
  void launch(ApiCall& call, StreamState& stream);
};

struct GraphHandles {
  Handles<Graph, cudaErrorInvalidValue> graphs;
  Handles<GraphNode, cudaErrorInvalidValue> nodes;
  Handles<Executable, cudaErrorInvalidValue> executables;
};

GraphHandles& graph_handles();

inline Graph& graph_at(cudaGraph_t handle) { return *graph_handles().graphs.at(handle); }
inline GraphNode& node_at(cudaGraphNode_t handle) { return *graph_handles().nodes.at(handle); }
inline Executable& executable_at(cudaGraphExec_t handle) {
  return *graph_handles().executables.at(handle);
}

}  // namespace overlap::vgpu::api
