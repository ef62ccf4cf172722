#include "vgpu/api/command.hpp"

#include <cstring>
#include <deque>

#include "vgpu/api/address_checks.hpp"
#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"
#include "vgpu/api/children.hpp"
#include "vgpu/api/kernel_run.hpp"
#include "vgpu/api/launch.hpp"
#include "vgpu/api/paging.hpp"
#include "vgpu/api/peers.hpp"
#include "vgpu/api/transfer.hpp"
#include "vgpu/scheduler/peer_figures.hpp"

namespace overlap::vgpu::api {
namespace {

/// How long a kernel is held back where threads take turns, as another program's work might hold
/// it.
constexpr Nanoseconds kLateStart = 20'000'000;

/// Code for an earlier architecture has no way to wait for a primary, and keeps to stream order.
constexpr int kFirstWithEarlyStart = 90;

/// What an operation other than a kernel does to memory when it ends.
using Effect = std::function<void(Footprint&, Index operation)>;

/// An operation from its issue to its end.
struct OpenOperation {
  Device& device;
  Node node = kNone;
  Index index = kNone;
  Operation record;
  Effect effect;

  void start(const TaskReport& report) {
    device.runtime().tracker().note_times(node, report.start, record.end);
    record.start = report.start;
    record.queue = report.queue;
    record.launch.carveout_bytes = report.carveout_bytes;
    device.runtime().journal().update(index, record);
  }

  void finish(const TaskReport& report) {
    device.runtime().tracker().note_times(node, report.start, report.end);
    if (effect && device.sticky_error() == cudaSuccess) {
      Footprint footprint;
      effect(footprint, index);
      device.runtime().tracker().record(node, footprint, report.end);
    }
    record.end = report.end;
    record.blocks_end = report.blocks_end;
    record.launch.issue_demand = report.issue_demand;
    record.launch.memory_demand = report.memory_demand;
    record.launch.starved = report.starved;
    record.launch.fruitless_wait = report.fruitless_wait;
    if (report.fruitless_wait > 0) host::note_kernel_gave_up(index);
    record.overwritten = device.runtime().tracker().overwritten_by(node);
    record.conflicts = device.runtime().tracker().finish(node);
    record.saw_flag = device.runtime().tracker().has_seen_flag(node);
    record.saw_host_flag = device.runtime().tracker().has_seen_host_flag(node);
    start(report);
    for (Residency residency : report.residencies) {
      residency.operation = index;
      device.runtime().journal().add(residency);
    }
  }
};

std::vector<ByteRange> pointer_arguments(MemoryTable& memory, const KernelLaunch& launch) {
  std::vector<ByteRange> ranges;
  std::uint64_t word = 0;
  for (std::size_t at = 0; at + sizeof word <= launch.parameters.size(); at += sizeof word) {
    std::memcpy(&word, &launch.parameters[at], sizeof word);
    if (memory.find(word) != nullptr) ranges.push_back({word, 0});
  }
  return ranges;
}

/// Turns a command into a task for the Scheduler and an operation for the Trace.
class Submission {
 public:
  explicit Submission(const Placement& place)
      : place_(place), device_(*place.stream.context->device), runtime_(device_.runtime()) {
    task_.stream = place.stream.index;
    task_.partition = place.stream.context->partition;
    task_.priority = place.stream.priority;
    task_.in_graph = place.in_graph();
    task_.in_body = place.in_body;
    for (const Edge& edge : host::ordering().predecessors(place.node)) {
      task_.after.push_back(runtime_.task_of(edge.from));
    }
  }

  void operator()(const KernelLaunch& launch) {
    const Function& function = *launch.function;
    if (function.context->device != &device_) {
      refuse("A graph with a kernel for another device than that of the stream that launches it");
    }
    charge(costs().launch);
    describe_kernel(task_, launch);
    const auto operation =
        open({.launch = record_of(launch), .ranges = pointer_arguments(runtime_.memory(), launch)},
             {}, function.name);
    task_.on_start = [operation](const TaskReport& report) { operation->start(report); };
    const bool has_primary = function.kernel->module->architecture() >= kFirstWithEarlyStart &&
                             allow_early_start(launch);
    const KernelOrigin origin(place_, operation->index);
    task_.code =
        make_kernel_run(launch, origin, has_primary,
                        function.launches_children ? start_family(origin, task_) : nullptr);
  }

  void operator()(const Copy& copy) {
    task_.kind = engine_for(copy);
    check_addresses(place_, copy);
    if (copy.is_between_devices()) task_.route = route_of(runtime_.memory(), copy);
    charge_transfer();
    task_.bytes = copy.extent.bytes();
    task_.pageable = copy.from.kind == MemoryKind::pageable || copy.to.kind == MemoryKind::pageable;
    if (copy.staged && fits_staging_buffer(device_, copy)) {
      charge(staging_time(device_, copy));
      task_.pageable = false;
    }
    const ByteRange source = span_of(copy.from, copy.extent),
                    target = span_of(copy.to, copy.extent);
    open({.kind = OperationKind::copy,
          .transfer = {task_.bytes, copy.from.kind, copy.to.kind, task_.route.from, task_.route.to},
          .ranges = {source, target}},
         [ready = with_snapshot(device_, copy, runtime_.first_values()), &runtime = runtime_,
          site = place_.site, name = place_.call.name(), &device = device_, target,
          kind = task_.kind](Footprint& footprint, Index operation) {
           follow(ready, runtime.first_values(), {operation, site, name});
           perform(ready, footprint);
           device.note_written(target, kind);
         });
    move_pages_with(task_, device_, copy);
    note_if_managed(copy.from);
    note_if_managed(copy.to);
    if (copy.staged) {
      runtime_.tracker().stage_pageable(place_.node, source, host::now());
    } else if (copy.from.kind == MemoryKind::pageable) {
      runtime_.tracker().watch_pageable(place_.node, source);
    }
    if (copy.to.kind == MemoryKind::pageable)
      runtime_.tracker().watch_pageable(place_.node, target);
  }

  void operator()(const Fill& fill) {
    task_.kind = fill.to.kind == MemoryKind::pinned ? TaskKind::download : TaskKind::set;
    charge_transfer();
    check_addresses(place_, fill);
    task_.bytes = fill.extent.bytes();
    open({.kind = OperationKind::set,
          .transfer = {task_.bytes, fill.to.kind, fill.to.kind},
          .ranges = {span_of(fill.to, fill.extent)}},
         [fill, &runtime = runtime_, &device = device_, kind = task_.kind](Footprint& footprint,
                                                                           Index) {
           follow(fill, runtime.first_values());
           perform(fill, footprint);
           device.note_written(span_of(fill.to, fill.extent), kind);
         });
    move_pages_with(task_, device_, fill);
    note_if_managed(fill.to);
  }

  void operator()(const Prefetch& prefetch) {
    const bool is_to_host = prefetch.to == paging::kHost;
    task_.kind = is_to_host ? TaskKind::download : TaskKind::upload;
    task_.bytes = prefetch.range.bytes;
    task_.is_prefetch = true;
    charge_transfer();
    const auto operation =
        open({.kind = OperationKind::copy,
              .transfer = {.bytes = task_.bytes,
                           .from = is_to_host ? MemoryKind::device : MemoryKind::pinned,
                           .to = is_to_host ? MemoryKind::pinned : MemoryKind::device,
                           .is_prefetch = true},
              .ranges = {prefetch.range, prefetch.range}},
             [range = prefetch.range](Footprint& touched, Index) {
               touched.add(Touch::write, kNone, range.address, range.bytes);
             });
    task_.move_pages = [operation, prefetch] {
      return operation->record.transfer.bytes = start_prefetch(operation->device, prefetch);
    };
  }

  void operator()(const HostFunction& function) {
    charge(costs().launch);
    task_.kind = TaskKind::host_function;
    host::expect_host_function();
    const auto run = [&runtime = runtime_, body = function.run] {
      RuntimeScope()->this_thread().in_host_function = true;
      // What it would touch has been destroyed once the program is exiting.
      if (!runtime.is_exiting()) body();
      RuntimeScope()->this_thread().in_host_function = false;
    };
    task_.on_start = [operation = open({.kind = OperationKind::host_function}),
                      run](const TaskReport& report) {
      operation->start(report);
      host::start_host_function(operation->node, run,
                                [&device = operation->device, id = report.id] {
                                  device.scheduler().finish_host_function(id, host::now());
                                });
    };
  }

  void operator()(const PoolAllocate& command) {
    Allocation& allocation = *runtime_.memory().find(command.address);
    if (command.is_reuse) {
      allocation.vacancies.push_back({allocation.freed_by, place_.node});
    } else {
      allocation.vacancies.clear();
    }
    allocation.freed_by = kNone;
    open_pool_operation(OperationKind::allocate, allocation.range);
  }

  void operator()(const PoolFree& command) {
    Allocation& allocation = *runtime_.memory().find(command.address);
    allocation.freed_by = place_.node;
    runtime_.memory().count(allocation, false);
    open_pool_operation(OperationKind::free, allocation.range);
    if (allocation.graph != nullptr) return;
    task_.on_finish = [finish = std::move(task_.on_finish), address = command.address,
                       context = place_.stream.context](const TaskReport& report) {
      finish(report);
      context->device->retire(address, *context);
    };
  }

  void operator()(const RecordEvent& record) {
    charge(costs().record_event);
    record.event->captured = {};
    if (record.event->timed) task_.kind = TaskKind::timed_event;
  }

  void operator()(const WaitEvent&) { charge(costs().wait_event); }
  void operator()(const Marker&) {}
  /// An executable graph holds its children's nodes, so this only marks where they end.
  void operator()(const ChildGraph&) {}
  /// Never comes here. See issue_conditional().
  void operator()(const Conditional&) {}

  void send() {
    if (!place_.in_body) task_.issued = place_.call.time();
    // A pause or a bounded poll that is long enough on a quick GPU then no longer is.
    if (task_.kind == TaskKind::kernel && device_.takes_turns()) task_.issued += kLateStart;
    runtime_.submit(place_.node, std::move(task_), *place_.stream.context);
  }

 private:
  const HostCosts& costs() const { return device_.profile().host; }

  void charge(Nanoseconds cost) const {
    place_.call.charge(place_.in_graph() ? costs().graph_node : cost);
  }

  /// What stays within the device is launched as a kernel.
  void charge_transfer() const {
    if (task_.kind == TaskKind::peer_copy) {
      const PeerLink link = task_.route.is_direct ? runtime_.gpus().link : PeerLink::host;
      return charge(peer_figures(device_.profile(), link).host_call);
    }
    charge(crosses_link(task_.kind) ? costs().copy : costs().launch);
  }

  /// Whether there is a kernel before whose end the launch may start.
  bool allow_early_start(const KernelLaunch& launch) {
    const auto edges = host::ordering().predecessors(place_.node);
    std::vector<Node> primaries(place_.primaries.begin(), place_.primaries.end());
    for (const Edge& edge : edges) {
      if (launch.may_start_early && edge.kind == EdgeKind::stream_order)
        primaries.push_back(edge.from);
    }
    if (primaries.empty()) return false;
    const Index thread = place_.in_body ? kNone : host::this_thread();
    primaries = runtime_.tracker().allow_early_start(thread, place_.node, primaries);
    // CUDA lets a node with several edges start early too, but an H100 gained 5% at most.
    if (primaries.size() == 1 && (!place_.in_graph() || edges.size() == 1)) {
      task_.primary = runtime_.task_of(primaries.front());
    }
    return !primaries.empty();
  }

  void note_if_managed(const PitchedAddress& place) const {
    if (place.kind != MemoryKind::managed) return;
    runtime_.tracker().note_managed_transfer(place_.node, place.address);
  }

  std::shared_ptr<OpenOperation> open(Operation record, Effect effect = {},
                                      std::string_view name = {}) {
    record.call = place_.call.index();
    record.stream = place_.stream.index;
    record.in_graph = place_.in_graph();
    if (!place_.in_body) record.graph_node = place_.graph_node;
    record.round = place_.round;
    const Index index = runtime_.journal().add(record);
    runtime_.tracker().issue({.node = place_.node,
                              .index = index,
                              .kind = record.kind,
                              .site = place_.site,
                              .name = name.empty() ? place_.call.name() : name,
                              .is_prefetch = record.transfer.is_prefetch});
    auto operation = std::make_shared<OpenOperation>(
        OpenOperation{device_, place_.node, index, std::move(record), std::move(effect)});
    task_.on_finish = [operation](const TaskReport& report) { operation->finish(report); };
    return operation;
  }

  void open_pool_operation(OperationKind kind, ByteRange range) {
    charge(costs().wait_event);
    open({.kind = kind, .transfer = {range.bytes}, .ranges = {range}},
         [kind, range, site = place_.site, &runtime = runtime_](Footprint& touched, Index) {
           // A graph's memory starts afresh at each launch.
           if (kind == OperationKind::allocate) {
             runtime.first_values().add(range.address, range.bytes,
                                        ptx::first_values::Contents::undefined, site);
           }
           touched.add(Touch::write, kNone, range.address, range.bytes);
         });
  }

  const Placement& place_;
  Device& device_;
  Runtime& runtime_;
  Task task_;
};

/// Holds the host while the stream's launch queue is full. The new operation could not start before
/// the oldest has ended anyway, so it may as well be handed over first.
void join_launch_queue(ApiCall& call, StreamState& stream, const Command& command, Node node) {
  if (std::holds_alternative<Marker>(command) || std::holds_alternative<PoolAllocate>(command) ||
      std::holds_alternative<PoolFree>(command)) {
    return;
  }
  std::deque<Node>& queue = stream.launch_queue;
  while (!queue.empty() && call.runtime().is_done(queue.front())) queue.pop_front();
  queue.push_back(node);
  if (queue.size() > kLaunchQueueDepth) call.stall_for(queue[queue.size() - kLaunchQueueDepth - 1]);
}

Node add_to_ordering(const StreamState& stream, const Command& command, CallKind kind) {
  const auto* copy = std::get_if<Copy>(&command);
  if (copy == nullptr || !is_barrier_between_devices(copy->is_between_devices(), kind, stream.kind))
    return host::ordering().enqueue(host::this_thread(), stream.index);
  return host::ordering().enqueue_between(host::this_thread(), stream.index, copy->from.device,
                                          copy->to.device);
}

}  // namespace

Node issue(ApiCall& call, StreamState& stream, Command command, CallKind kind) {
  if (is_capturing(stream)) {
    capture(call, stream, std::move(command));
    return kNone;
  }
  if (call.runtime().rehearsal().skips(command)) return kNone;
  call.describe(kind, &stream);
  const Node node = add_to_ordering(stream, command, kind);
  submit({call, stream, node, call.site()}, command);
  join_launch_queue(call, stream, command, node);
  return node;
}

void submit(const Placement& place, const Command& command) {
  Submission submission(place);
  std::visit(submission, command);
  submission.send();
}

HostFunction host_function(const Device& device, cudaHostFn_t function, void* data) {
  require(function != nullptr);
  return {[function, data, &device] {
            if (device.sticky_error() == cudaSuccess) function(data);
          },
          {function, data}};
}

Device& device_of(Runtime& runtime, const cudaMemPoolProps& properties) {
  require(properties.allocType != cudaMemAllocationTypeInvalid &&
          properties.location.type != cudaMemLocationTypeInvalid);
  if (properties.allocType != cudaMemAllocationTypePinned ||
      properties.location.type != cudaMemLocationTypeDevice) {
    refuse("A pool of host or managed memory");
  }
  require(properties.location.id >= 0 && properties.location.id < runtime.device_count());
  return runtime.device(properties.location.id);
}

PoolAllocate make_pool_allocate(Device& device, std::size_t bytes,
                                const std::shared_ptr<Pool>& pool) {
  device.release_retired_memory();
  require(!pool || pool->max_bytes == 0 || bytes <= pool->max_bytes - pool->used_bytes,
          cudaErrorMemoryAllocation);
  const MemoryOrigin origin = pool ? MemoryOrigin::pool : MemoryOrigin::graph;
  const Allocation request{.range = {0, bytes}, .origin = origin, .device = &device, .pool = pool};
  return {device.runtime().memory().allocate(request).range.address};
}

PoolAllocate make_graph_allocate(std::size_t bytes, ContextState& context, const Graph& graph,
                                 std::span<const cudaGraphNode_t> dependencies) {
  if (const PoolAllocate* earlier = graph.reusable_allocation(bytes, *context.device, dependencies))
    return {earlier->address, earlier->lease, true};
  const std::uint64_t address = make_pool_allocate(*context.device, bytes, nullptr).address;
  // Memory that is still allocated outlives its graph, and goes with its free.
  const auto end_lease = [address, &context](void*) {
    Allocation& allocation = *context.device->runtime().memory().find(address);
    allocation.graph = nullptr;
    if (!allocation.counted) context.device->retire(address, context);
  };
  return {address, std::shared_ptr<void>(nullptr, end_lease)};
}

}  // namespace overlap::vgpu::api
