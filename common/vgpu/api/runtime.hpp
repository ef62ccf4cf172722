#pragma once

#include <deque>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "trace/call_sites.hpp"
#include "trace/failure_log.hpp"
#include "trace/journal.hpp"
#include "trace/junctions.hpp"
#include "vgpu/api/capture.hpp"
#include "vgpu/api/context.hpp"
#include "vgpu/api/device.hpp"
#include "vgpu/api/graph.hpp"
#include "vgpu/api/memory_table.hpp"
#include "vgpu/api/module.hpp"
#include "vgpu/api/rehearsal.hpp"
#include "vgpu/host/host.hpp"
#include "vgpu/scheduler/gpu_set.hpp"
#include "vgpu/scheduler/scheduler.hpp"

namespace overlap::vgpu::api {

/// What CUDA keeps for each host thread.
struct ThreadState {
  cudaError_t last_error = cudaSuccess;
  std::vector<ContextState*> contexts;  ///< The last is current.
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  bool in_host_function = false;
};

/// The objects that the program holds handles to.
struct HandleTables {
  HandleTable<ContextState, cudaErrorDeviceUninitialized> contexts;
  HandleTable<ResourceDescription, cudaErrorInvalidValue> resource_descriptions;
  HandleTable<StreamState> streams;
  HandleTable<Event> events;
  HandleTable<Pool, cudaErrorInvalidValue> pools;
  HandleTable<Library> libraries;
  HandleTable<LoadedModule> modules;
  HandleTable<LibrarySymbol> kernels;
  HandleTable<Function> functions;
  HandleTable<Graph, cudaErrorInvalidValue> graphs;
  HandleTable<GraphNode, cudaErrorInvalidValue> graph_nodes;
  HandleTable<Executable, cudaErrorInvalidValue> executables;
};

/// CUDA's state for the whole process: the trace, the address space, the handles and the devices.
/// Reach it through the ApiCall in hand, or else through a RuntimeScope.
class Runtime final : public host::Machine, public TrackerReports {
 public:
  Runtime(const Profile& profile, GpuSet gpus, const std::string& journal_path);

  /// For the first CUDA call. Until then, the program may set CUDA's environment variables itself.
  void initialise_driver();
  bool is_driver_initialised() const { return is_driver_initialised_; }
  /// Once the program has called the runtime API, that holds the primary contexts for good.
  void note_runtime_api_use() { is_runtime_api_used_ = true; }
  bool is_runtime_api_used() const { return is_runtime_api_used_; }
  /// Runs the work that nobody waited for, which can still race or fault.
  void finish_queued_work();
  bool is_exiting() const { return is_exiting_; }

  const GpuSet& gpus() const { return gpus_; }
  /// One for all the devices, so that any task can follow any other.
  Scheduler& scheduler() { return scheduler_; }
  int device_count() const { return static_cast<int>(devices_.size()); }
  /// Throws cudaErrorInvalidDevice if there is none of that number.
  Device& device(int number);
  ThreadState& this_thread();
  HandleTables& handles() { return handles_; }
  RegisteredCode& registered_code() { return registered_code_; }
  OpenCaptures& captures() { return captures_; }
  Rehearsal& rehearsal() { return rehearsal_; }
  MemoryTable& memory() { return memory_; }
  Tracker& tracker() { return tracker_; }
  FirstValues& first_values() { return first_values_; }
  Junctions& junctions() { return junctions_; }

  /// @name The trace
  /// @{
  Journal& journal() { return journal_; }
  CallSites& sites() { return sites_; }
  FailureLog& failures() { return failures_; }
  Index add_stream(const Stream& stream);
  Index add_event() { return event_count_++; }
  /// A copy of the name that lasts as long as the process.
  std::string_view intern(std::string name) { return *names_.insert(std::move(name)).first; }
  /// Records and prints a fault after which the program cannot go on.
  [[noreturn]] void end_with(const Fault& fault);
  /// Leaves out a fault whose kind has been reported for its first site, as in a loop.
  void report_once(const Fault& fault);
  /// @}

  /// @name Work that has been issued, by its node in the Ordering
  /// @{
  void submit(Node node, Task task, ContextState& context);
  TaskId task_of(Node node) const { return submitted_[node]; }
  bool is_done(Node node) const { return scheduler_.is_done(task_of(node)); }
  /// kNever until it is done.
  Nanoseconds end_of(Node node) const { return scheduler_.end_of(task_of(node)); }
  /// The latest that any device was given.
  TaskId last_task() const;
  /// @}

  Nanoseconds next_event_time() override;
  void advance_to(Nanoseconds time) override;
  void host_wrote() override;
  ByteRange settled_pages(std::uint64_t address, bool writes) override;
  Nanoseconds fault_in(ByteRange range, bool writes) override;
  [[noreturn]] void stop(Fault fault) override;
  void report(const Fault& fault) override;
  void report(const HostAccess& access) override;

 private:
  const GpuSet gpus_;
  const std::string journal_path_;
  const bool is_recorded_;
  Journal journal_;
  CallSites sites_{journal_};
  FailureLog failures_{journal_};
  Tracker tracker_;
  FirstValues first_values_{[this](const Fault& fault) { report(fault); }};
  MemoryTable memory_;
  Junctions junctions_{[this](const Stream& stream) { return add_stream(stream); },
                       [this] { return add_event(); }};
  HandleTables handles_;
  RegisteredCode registered_code_;
  OpenCaptures captures_;
  Rehearsal rehearsal_;
  Scheduler scheduler_;
  std::vector<std::unique_ptr<Device>> devices_;
  /// Not thread_local, which would be gone when the destructors of globals call CUDA.
  std::deque<ThreadState> threads_;
  std::vector<TaskId> submitted_;
  std::set<std::string> names_;
  std::set<std::pair<FaultKind, Index>> reported_once_;
  Index event_count_ = 0;
  bool is_driver_initialised_ = false;
  bool is_runtime_api_used_ = false;
  bool is_exiting_ = false;
};

/// The way into the library from the program. It starts the process's Runtime on first use, and
/// that is never destroyed. A CUDA call gets its scope from serve().
class RuntimeScope {
 public:
  RuntimeScope();

  Runtime& operator*() const { return runtime_; }
  Runtime* operator->() const { return &runtime_; }

 private:
  host::LibraryScope library_;
  Runtime& runtime_;
};

}  // namespace overlap::vgpu::api
