#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "ordering/ordering.hpp"
#include "vgpu/api/memory_table.hpp"
#include "vgpu/api/module.hpp"

namespace overlap::vgpu::api {

struct Graph;
class Condition;

struct KernelLaunch {
  const void* kernel = nullptr;  ///< As the program named it.
  ptx::Dim3 grid;
  ptx::Dim3 block;
  std::size_t shared_bytes = 0;
  bool cooperative = false;
  bool may_start_early = false;  ///< A programmatic dependent launch.
  std::optional<int> priority;
  std::optional<int> carveout_preference;
  std::optional<ptx::Dim3> cluster;  ///< As its attribute gave it. See cluster_of.
  std::shared_ptr<Function> function;
  std::vector<std::byte> parameters;
};

/// The size of a 3D region, with its width in bytes. A plain range has one row.
struct Extent {
  std::size_t width = 0;
  std::size_t height = 1;
  std::size_t depth = 1;

  std::size_t bytes() const { return width * height * depth; }
};

/// Where a copy's direction says that one of its ends is. cudaMemcpyDefault leaves it unsaid.
enum class Side : std::uint8_t { unsaid, host, device };

/// Where an Extent lies in memory.
struct PitchedAddress {
  std::uint64_t address = 0;
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
  MemoryKind kind = MemoryKind::pageable;
  Side named_side = Side::unsaid;
  int device = 0;  ///< Whose memory it is, if `kind` is MemoryKind::device.
};

struct Copy {
  PitchedAddress to;
  PitchedAddress from;
  Extent extent;
  bool staged = false;                     ///< The source counts as read during the call.
  std::shared_ptr<const char[]> snapshot;  ///< Keeps `from` alive, if that is a staging buffer.

  bool is_between_devices() const {
    return from.kind == MemoryKind::device && to.kind == MemoryKind::device &&
           from.device != to.device;
  }
};

struct Fill {
  PitchedAddress to;
  Extent extent;
  std::uint64_t value = 0;
  std::size_t value_bytes = 1;
  bool is_flag = false;  ///< Written as a volatile store is, for something that polls it.
};

struct HostFunction {
  std::function<void()> run;
  cudaHostNodeParams given{};
};

struct PoolAllocate {
  std::uint64_t address = 0;
  std::shared_ptr<void> lease;  ///< Keeps a graph's addresses for its next launch.
  bool is_reuse = false;        ///< An earlier node of its graph allocated the same addresses.
};

struct PoolFree {
  std::uint64_t address = 0;
};

struct RecordEvent {
  std::shared_ptr<Event> event;
};

struct WaitEvent {
  std::shared_ptr<Event> event;
};

struct ChildGraph {
  std::shared_ptr<Graph> graph;
};

/// An if, while or switch node.
struct Conditional {
  cudaGraphConditionalNodeType type = cudaGraphCondTypeIf;
  std::shared_ptr<Condition> condition;
  std::vector<std::shared_ptr<Graph>> bodies;
  std::shared_ptr<cudaGraph_t[]> body_handles;  ///< Lent to the program.
};

/// Moves pages of managed memory. No graph holds one.
struct Prefetch {
  std::shared_ptr<paging::ManagedPages> pages;
  ByteRange range;
  paging::Processor to = paging::kHost;
};

/// Does nothing, but keeps a place in the order.
struct Marker {};

/// Work with its arguments checked, ready for a stream or for a node of a graph.
using Command = std::variant<Marker, KernelLaunch, Copy, Fill, HostFunction, PoolAllocate, PoolFree,
                             RecordEvent, WaitEvent, ChildGraph, Conditional, Prefetch>;

/// Where a command goes: its stream, and its node in the Ordering.
struct Placement {
  ApiCall& call;
  StreamState& stream;
  Node node = kNone;
  Index site = kNone;
  Index graph_node = kNone;  ///< In the topology of the graph that the call launches.
  /// The nodes of that graph that it has programmatic edges from.
  std::span<const Node> primaries;
  /// Of a conditional node. The call has returned, and the device issues it.
  bool in_body = false;
  Index round = 0;  ///< See Operation::round.

  bool in_graph() const { return graph_node != kNone; }
};

/// Puts a command in a stream, or in the graph that the stream is capturing, and then gives kNone.
/// So it does for a launch that a Rehearsal skips.
Node issue(ApiCall& call, StreamState& stream, Command command, CallKind kind = CallKind::enqueue);

/// Hands the device a command whose node has just been added to the Ordering.
void submit(const Placement& place, const Command& command);

HostFunction host_function(const Device& device, cudaHostFn_t function, void* data);
/// The device whose memory they describe. Throws if there is none.
Device& device_of(Runtime& runtime, const cudaMemPoolProps& properties);
/// These set aside the addresses at once. A graph's serve each launch of it.
PoolAllocate make_pool_allocate(Device& device, std::size_t bytes,
                                const std::shared_ptr<Pool>& pool);
/// For a node that will have those dependencies. It takes over the addresses of an allocation of
/// the same size, if the graph frees one before that node.
PoolAllocate make_graph_allocate(std::size_t bytes, ContextState& context, const Graph& graph,
                                 std::span<const cudaGraphNode_t> dependencies);

}  // namespace overlap::vgpu::api
