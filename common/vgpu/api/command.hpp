#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "ordering/ordering.hpp"
#include "vgpu/api/memory_table.hpp"
#include "vgpu/api/module.hpp"

namespace overlap::vgpu::api {

struct Graph;

struct KernelLaunch {
  const void* kernel = nullptr;  ///< As the program named it.
  ptx::Dim3 grid;
  ptx::Dim3 block;
  std::size_t shared_bytes = 0;
  bool cooperative = false;
  std::optional<int> priority;
  std::optional<int> carveout_preference;
  std::shared_ptr<Function> function;
  std::vector<std::byte> parameters;
};

/// A box of bytes. One of a single row is a plain range.
struct Extent {
  std::size_t width = 0;
  std::size_t height = 1;
  std::size_t depth = 1;

  std::size_t bytes() const { return width * height * depth; }
};

/// Where a box lies in memory.
struct Pitched {
  std::uint64_t address = 0;
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
  MemoryKind kind = MemoryKind::pageable;
};

struct Copy {
  Pitched to;
  Pitched from;
  Extent extent;
  bool staged = false;                     ///< The source counts as read during the call.
  std::shared_ptr<const char[]> snapshot;  ///< Keeps `from` alive, if that is a staging buffer.
};

struct Fill {
  Pitched to;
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

struct Marker {};

/// Work with its arguments checked, ready for a stream or for a node of a graph.
using Command = std::variant<Marker, KernelLaunch, Copy, Fill, HostFunction, PoolAllocate, PoolFree,
                             RecordEvent, WaitEvent, ChildGraph>;

/// A command's place in the order of things.
struct Placement {
  ApiCall& call;
  StreamState& stream;
  Node node = kNone;
  Index site = kNone;
  bool in_graph = false;
};

/// Puts a command in a stream, or in the graph that the stream is capturing, and then gives kNone.
Node issue(ApiCall& call, StreamState& stream, Command command, CallKind kind = CallKind::enqueue);

/// Hands the device a command whose node has just been added to the Ordering.
void submit(const Placement& place, const Command& command);

HostFunction host_function(cudaHostFn_t function, void* data);
/// Throws unless they describe memory on the device.
void check_pool_properties(const cudaMemPoolProps& properties);
/// These set aside the addresses at once. A graph's serve each launch of it.
PoolAllocate make_pool_allocate(std::size_t bytes, const std::shared_ptr<Pool>& pool);
PoolAllocate make_graph_allocate(std::size_t bytes, ContextState& context);

/// Has freed memory released once the work issued so far, which could race with the free, is done.
void retire(std::uint64_t address, ContextState& context);
/// Releases the pool memory that has been freed, and that no unfinished work could still touch.
void release_retired_memory();

}  // namespace overlap::vgpu::api
