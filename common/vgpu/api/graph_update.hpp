#pragma once

#include "vgpu/api/graph.hpp"

namespace overlap::vgpu::api {

/// Gives an executable the parameters of a graph of the same shape, or else changes nothing.
cudaGraphExecUpdateResultInfo update(Executable& executable, const Graph& graph);

/// Gives one node of an executable new parameters. Throws if CUDA does not allow the change.
void update_node(Executable& executable, cudaGraphNode_t node, Command command);

/// Gives a command new parameters of its own type. A kernel keeps its attributes.
void replace(Command& command, Command with);

}  // namespace overlap::vgpu::api
