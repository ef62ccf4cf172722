#pragma once

#include <deque>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "trace/call_sites.hpp"
#include "trace/journal.hpp"
#include "trace/junctions.hpp"
#include "vgpu/api/context.hpp"
#include "vgpu/api/memory_table.hpp"
#include "vgpu/api/module.hpp"
#include "vgpu/host/host.hpp"
#include "vgpu/scheduler/scheduler.hpp"

namespace overlap::vgpu::api {

/// Memory whose stream-ordered free has run, while work that could race with it may not have.
struct RetiredMemory {
  std::uint64_t address = 0;
  ContextState* context = nullptr;
  TaskId last_user = 0;
};

/// The parts of the virtual GPU, joined, and the objects that the program has made on it.
class Gpu final : public host::Machine, public TrackerReports {
 public:
  Gpu(const std::string& profile_path, const std::string& journal_path);

  Nanoseconds next_event_time() override;
  void advance_to(Nanoseconds time) override;
  void host_wrote() override;
  [[noreturn]] void stop(Fault fault) override;
  void report(const Fault& fault) override;
  void report(const HostAccess& access) override;

  /// For the first CUDA call. Until then, the program may set CUDA's environment variables itself.
  void initialise_driver();

  /// Records and prints a fault after which the program cannot go on.
  [[noreturn]] void end_with(const Fault& fault);

  Index add_stream(const Stream& stream);
  TaskId submit(Task task, ContextState& context);
  bool is_done(Node node) const { return scheduler.is_done(task_of[node]); }

  const Profile profile;
  Journal journal;
  CallSites sites;
  Scheduler scheduler;
  Tracker tracker;
  MemoryTable memory;
  Junctions junctions{[this](const Stream& stream) { return add_stream(stream); },
                      [this] { return event_count++; }};

  std::vector<TaskId> task_of;  ///< By Node.
  TaskId last_task = 0;
  Index event_count = 0;
  std::deque<RetiredMemory> retired;
  /// Left by a kernel that failed. No more work runs, and every call that needs a context gives it.
  cudaError_t sticky_error = cudaSuccess;
  std::set<std::pair<Index, cudaError_t>> failures;  ///< By site: those already in the journal.
  bool driver_initialised = false;
  bool runtime_in_use = false;  ///< It then holds the primary context for good.
  bool exiting = false;

  Handles<ContextState, cudaErrorDeviceUninitialized> contexts;
  Handles<StreamState> streams;
  Handles<Event> events;
  Handles<Pool, cudaErrorInvalidValue> pools;
  Handles<Library> libraries;
  Handles<Module> modules;
  Handles<Symbol> kernels;
  Handles<Function> functions;

  /// @name What nvcc's start-up code has registered
  /// @{
  std::vector<std::shared_ptr<Library>> translation_units;
  std::unordered_map<const void*, CUkernel> host_kernels;
  std::unordered_map<const void*, Symbol> host_variables;
  /// @}
};

/// The process's one device, which starts on first use and is never destroyed. Use it only within
/// a host::LibraryScope.
Gpu& gpu();

inline const HostCosts& costs() { return gpu().profile.host; }

/// The virtual GPU is device 0, and there is no other.
inline void check_device(int device) { require(device == 0, cudaErrorInvalidDevice); }

}  // namespace overlap::vgpu::api
