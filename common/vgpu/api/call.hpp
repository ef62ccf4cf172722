#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ordering/ordering.hpp"
#include "trace/junctions.hpp"
#include "vgpu/api/runtime.hpp"

namespace overlap::vgpu::api {

/// What an alias knows, and the function that it forwards to does not. One function serves several
/// of CUDA's symbols.
struct NextCall {
  const char* name = nullptr;
  bool per_thread = false;  ///< The null stream is the thread's own.
  Index site = kNone;  ///< Set by a launch with <<<>>>, whose call is made from generated code.
};

/// Describes the thread's next call, and is cleared by it.
inline thread_local NextCall next_call;

/// One call by the program: its way to CUDA's state, its record in the trace, and the host time
/// that it takes.
///
/// The thread's clock moves only when the call waits or returns, and only then can another thread
/// run.
class ApiCall {
 public:
  ApiCall(Runtime& runtime, const char* function);

  std::string_view name() const { return name_; }
  bool is_driver() const { return !name_.starts_with("cuda"); }

  /// @name CUDA's state
  /// Those that take a number or a handle throw CUDA's error if it names nothing.
  /// @{
  Runtime& runtime() const { return runtime_; }
  HandleTables& handles() const { return runtime_.handles(); }
  MemoryTable& memory() const { return runtime_.memory(); }
  ThreadState& thread() const { return thread_; }
  /// That of the thread's current context, or else device 0.
  Device& device() const;
  Device& device(int number) const { return runtime_.device(number); }
  Graph& graph(cudaGraph_t handle) const { return *handles().graphs.at(handle); }
  GraphNode& node(cudaGraphNode_t handle) const { return *handles().graph_nodes.at(handle); }
  Executable& executable(cudaGraphExec_t handle) const { return *handles().executables.at(handle); }

  /// Throws after a kernel has failed. The next three do so too.
  void check_usable();
  /// The thread's current context. The runtime makes the primary one current if there is none.
  ContextState& context();
  /// Null means the current one.
  ContextState& context(CUcontext handle);
  StreamState& stream(cudaStream_t handle);
  /// @}

  /// @name The trace
  /// @{
  Index site();
  /// Its place in Trace::calls.
  Index index();
  const Call& record() const { return record_; }
  void describe(CallKind kind, const StreamState* stream = nullptr, const Event* event = nullptr);
  void describe(CaptureStep step, const StreamState& stream, const Event* event = nullptr);
  /// Adds a further record, for an event that the call records or waits for among its other work.
  void describe_also(const Link& link);
  /// Names the graph that it launches, by its place in Trace::graphs. Call this before describe().
  void set_graph(Index graph) { record_.graph = graph; }
  /// Names the module that it unloads, by its place in Trace::loads. Call this before describe().
  void set_unloaded_module(Index load) { record_.unloaded_module = load; }
  /// Names the kernel that it tries to launch, in case it fails.
  void set_kernel(Index kernel) { kernel_ = kernel; }
  /// Puts a failure in the trace. An error that the call throws needs no more.
  void log_failure(const CallError& error);
  /// @}

  /// @name Time
  /// @{
  const HostCosts& costs() const { return device().profile().host; }
  void charge(Nanoseconds cost) { unpaid_ += cost; }
  /// The thread's clock, with all that has been charged so far.
  Nanoseconds time() const;
  /// Holds the host, but gives the program no guarantee of order.
  void stall_until(const std::function<bool()>& condition);
  void stall_for(Node node);
  /// Holds the host until the nodes have run, and orders it after them.
  void await(const std::vector<Node>& nodes);
  /// Orders the host after the nodes if they have all run. If not, the call gives "not ready".
  bool poll(const std::vector<Node>& nodes);
  /// @}

  /// Runs the call's body, and turns what it throws into CUDA's result.
  CallResult run(void (*invoke)(const void*, ApiCall&), const void* body);

 private:
  void check_no_kernel_failed() const;
  /// Moves the thread's clock on by what has been charged.
  void pay();

  Runtime& runtime_;
  ThreadState& thread_;
  std::string_view name_;
  bool per_thread_ = false;
  bool returns_to_program_ = true;  ///< A launch with <<<>>> does not.
  bool not_ready_ = false;
  bool uses_context_ = false;
  Nanoseconds unpaid_ = 0;
  Index index_ = kNone;
  Index kernel_ = kNone;
  Call record_;
};

/// As required(), for where the program wants something new. Another thread that uses that variable
/// meanwhile, as to see whether there is one yet, races with this call.
template <class T>
T& created(T* pointer) {
  T& place = required(pointer);
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const auto end = reinterpret_cast<std::uintptr_t>(pointer + 1);
  host::note_call_access(Touch::write, {address, end - address});
  return place;
}

CallResult serve(const char* function, void (*invoke)(const void*, ApiCall&), const void* body);

/// The whole of an entry point: `return serve(__func__, [&](ApiCall& call) { ... });`.
template <class Body>
CallResult serve(const char* function, const Body& body) {
  return serve(
      function,
      [](const void* erased, ApiCall& call) { (*static_cast<const Body*>(erased))(call); }, &body);
}

}  // namespace overlap::vgpu::api
