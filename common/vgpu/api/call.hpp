#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "ordering/ordering.hpp"
#include "trace/junctions.hpp"
#include "vgpu/api/context.hpp"

namespace overlap::vgpu::api {

/// What CUDA keeps for each host thread.
struct ThreadState {
  cudaError_t last_error = cudaSuccess;
  std::vector<ContextState*> contexts;  ///< The last is current.
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  bool in_host_function = false;
};

ThreadState& this_thread_state();

/// How the program came in, where one function serves several of CUDA's symbols.
struct Entrance {
  const char* name = nullptr;
  bool per_thread = false;  ///< The null stream is the thread's own.
  Index site = kNone;
};

/// Describes the thread's next call, and is cleared by it.
inline thread_local Entrance entrance;

/// One call by the program: its record in the trace, and the host time that it takes.
///
/// Time is owed until the call waits or returns, and only then can another thread run.
class ApiCall {
 public:
  explicit ApiCall(const char* function);

  std::string_view name() const { return name_; }
  bool is_driver() const { return !name_.starts_with("cuda"); }
  Index site();
  /// Its place in Trace::calls.
  Index index();
  void describe(CallKind kind, const StreamState* stream = nullptr, const Event* event = nullptr);

  /// Adds a further record, for an event that the call records or waits for among its other work.
  void describe_also(const Link& link);

  /// Throws inside a host function, or after a kernel has failed. The next three do so too.
  void check_usable();
  /// The thread's current context. The runtime makes the primary one current if there is none.
  ContextState& context();
  /// Null means the current one.
  ContextState& context(CUcontext handle);
  StreamState& stream(cudaStream_t handle);

  void charge(Nanoseconds cost) { owed_ += cost; }
  /// The thread's clock once it has paid what it owes.
  Nanoseconds time() const;
  /// Holds the host, and promises it nothing.
  void stall_until(const std::function<bool()>& condition);
  void stall_for(Node node);
  /// Holds the host until the nodes have run, and orders it after them.
  void await(const std::vector<Node>& nodes);
  /// Orders the host after the nodes if they have all run. If not, the call gives "not ready".
  bool poll(const std::vector<Node>& nodes);

  /// Runs the call's body, and turns what it throws into CUDA's result.
  Status run(void (*invoke)(const void*, ApiCall&), const void* body);

 private:
  void settle();
  void fail_with(Status status);

  std::string_view name_;
  bool per_thread_ = false;
  bool not_ready_ = false;
  bool uses_context_ = false;
  Nanoseconds owed_ = 0;
  Index index_ = kNone;
  Call record_;
};

Status serve(const char* function, void (*invoke)(const void*, ApiCall&), const void* body);

/// The whole of an entry point: `return serve(__func__, [&](ApiCall& call) { ... });`.
template <class Body>
Status serve(const char* function, const Body& body) {
  return serve(
      function,
      [](const void* erased, ApiCall& call) { (*static_cast<const Body*>(erased))(call); }, &body);
}

}  // namespace overlap::vgpu::api
