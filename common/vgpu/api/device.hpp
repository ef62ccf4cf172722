#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "vgpu/api/context.hpp"
#include "vgpu/api/graph_memory.hpp"
#include "vgpu/api/memory_table.hpp"
#include "vgpu/scheduler/scheduler.hpp"

namespace overlap::ptx {
class L2Cache;
}

namespace overlap::vgpu::api {

class Runtime;

/// One modelled GPU: its contexts, its work and its memory. The trace describes it with
/// an overlap::Device, which is `profile().device`.
class Device {
 public:
  Device(Runtime& runtime, Index number, const Profile& profile);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  Runtime& runtime() const { return runtime_; }
  int number() const { return number_; }
  const Profile& profile() const { return profile_; }
  SmMask all_sms() const;
  /// Takes the number of hardware queues from CUDA_DEVICE_MAX_CONNECTIONS, if that is set.
  void apply_connection_limit();

  /// @name Contexts
  /// @{
  /// All that it has had, but for green ones.
  const std::vector<ContextState*>& contexts() const { return contexts_; }
  void add_context(ContextState& context) { contexts_.push_back(&context); }
  ContextState& primary_context();
  void retain_primary_context() { ++primary_references_; }
  /// Whether that was the last reference. Throws if there was none.
  bool release_primary_context();
  /// @}

  /// @name Work
  /// @{
  Scheduler& scheduler() { return scheduler_; }
  TaskId submit(Task task, ContextState& context);
  TaskId last_task() const { return last_task_; }
  /// Whether all of the context's tasks up to `last` have ended.
  bool has_finished(ContextState& context, TaskId last);

  /// Left by a kernel that failed. No more work runs, and every call that needs a context gives it.
  cudaError_t sticky_error() const { return sticky_error_; }
  void set_sticky_error(cudaError_t error) { sticky_error_ = error; }

  /// Whether the kernels that are launched from now on keep to ptx::Turns.
  bool takes_turns() const { return takes_turns_; }
  void set_takes_turns(bool takes_turns) { takes_turns_ = takes_turns; }

  /// Notes an unfinished kernel that has waited on memory. `blame` puts it in a deadlock's report.
  void add_waiting_kernel(Node kernel, std::function<void(Fault&)> blame);
  void remove_waiting_kernel(Node kernel) { waiting_kernels_.erase(kernel); }
  /// Puts the oldest such kernel first in the report, if any kernel is waiting now.
  void blame_waiting_kernel(Fault& deadlock);
  /// @}

  /// @name Memory
  /// @{
  std::uint64_t free_bytes() const { return profile_.device.memory_bytes - used_bytes_; }
  /// Throws cudaErrorMemoryAllocation if fewer are free.
  void require_free_bytes(std::uint64_t bytes) const;
  void take_bytes(std::uint64_t bytes);
  void give_back_bytes(std::uint64_t bytes) { used_bytes_ -= bytes; }

  GraphMemory& graph_memory() { return graph_memory_; }
  /// Serves its kernels' faults on managed memory.
  paging::FaultHandler& fault_handler() { return fault_handler_; }

  const std::shared_ptr<ptx::L2Cache>& l2() const { return l2_; }
  /// Tells their L2 cache that a copy or a set of this kind has written these bytes.
  void note_written(ByteRange range, TaskKind kind);

  const std::shared_ptr<Pool>& default_pool() const { return default_pool_; }
  /// The one that cudaMallocAsync draws on.
  const std::shared_ptr<Pool>& current_pool() const { return current_pool_; }
  void set_current_pool(std::shared_ptr<Pool> pool) { current_pool_ = std::move(pool); }

  /// Holds freed pool memory back until the work issued so far, which could race with the free, has
  /// ended.
  void retire(std::uint64_t address, ContextState& context);
  /// Releases the retired memory that no unfinished work could still touch.
  void release_retired_memory();
  /// @}

 private:
  struct RetiredMemory {
    std::uint64_t address = 0;
    ContextState* context = nullptr;
    TaskId last_user = 0;
  };

  /// Whether work that could still touch it has yet to end, on this device or another.
  bool may_be_in_use(const RetiredMemory& retired);

  Runtime& runtime_;
  const int number_;
  const Profile profile_;
  const std::shared_ptr<ptx::L2Cache> l2_;
  Scheduler& scheduler_;
  std::vector<ContextState*> contexts_;
  ContextState* primary_context_ = nullptr;
  int primary_references_ = 0;
  TaskId last_task_ = 0;
  cudaError_t sticky_error_ = cudaSuccess;
  bool takes_turns_ = false;
  std::map<Node, std::function<void(Fault&)>> waiting_kernels_;
  std::uint64_t used_bytes_ = 0;
  GraphMemory graph_memory_;
  paging::FaultHandler fault_handler_{profile_.latency.page_fault, profile_.link.upload};
  const std::shared_ptr<Pool> default_pool_;
  std::shared_ptr<Pool> current_pool_;
  std::deque<RetiredMemory> retired_;
};

}  // namespace overlap::vgpu::api
