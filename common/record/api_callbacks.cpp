#include "record/api_callbacks.hpp"

#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "record/api_name.hpp"
#include "record/cupti_error.hpp"
#include "record/driver.hpp"
#include "record/driver_calls.hpp"
#include "record/recorder.hpp"
#include "record/stack_memo.hpp"

namespace overlap::record {
namespace {

struct EntryPoint {
  std::string_view name;
  bool per_thread = false;
  const DriverCall* meaning = nullptr;  ///< Null in the runtime.
  std::atomic<Index> name_index = kNone;
};

std::array<EntryPoint, CUPTI_RUNTIME_TRACE_CBID_SIZE> runtime_entries;
std::array<EntryPoint, CUPTI_DRIVER_TRACE_CBID_SIZE> driver_entries;

bool is_query(CallKind kind) {
  return kind == CallKind::query_stream || kind == CallKind::query_event;
}

/// Runtime calls that are frequent, and that neither wait nor load.
bool is_trivial(std::string_view entry) {
  constexpr std::array<std::string_view, 6> kStarts = {"cudaGetLastError", "cudaPeekAtLastError",
                                                       "cudaGetError",     "cudaGetDevice",
                                                       "cudaDeviceGet",    "cudaPointerGet"};
  if (entry.starts_with("__")) return !entry.starts_with("__cudaLaunch");
  return std::any_of(kStarts.begin(), kStarts.end(),
                     [&](std::string_view start) { return entry.starts_with(start); });
}

/// Follows one thread into and out of its calls. Only the outermost is the program's own, and the
/// driver calls inside it say what it does.
class CallingThread {
 public:
  void on_callback(EntryPoint& entry, const CUpti_CallbackData& data) {
    if (busy_) return;  // The recorder's own questions to the driver.
    busy_ = true;
    if (data.callbackSite == CUPTI_API_ENTER) {
      if (depth_++ == 0) open(entry, data);
      if (entry.meaning != nullptr) enter_driver(entry, data);
    } else if (depth_ > 0) {  // The injection itself happens inside a call.
      const bool succeeded = *static_cast<const int*>(data.functionReturnValue) == 0;
      if (succeeded && entry.meaning != nullptr) take(entry.meaning->after_success, data);
      if (--depth_ == 0) close(succeeded);
    }
    busy_ = false;
  }

 private:
  void open(EntryPoint& entry, const CUpti_CallbackData& data) {
    Recording& recording = recorder().recording;
    if (entry.name_index == kNone) entry.name_index = recording.name(entry.name);
    open_.call = {.name = entry.name_index,
                  .site = stacks_.site([&] { return recording.site_of_caller(); }),
                  .thread = number_,
                  .start = now()};
    open_.index = kNone;
    open_.ranges.clear();
    open_.captured = false;
    correlation_ = data.correlationId;
  }

  void enter_driver(const EntryPoint& entry, const CUpti_CallbackData& data) {
    const DriverCall& meaning = *entry.meaning;
    // A launch or a copy that loads a module on the way is still a launch or a copy.
    const bool is_incidental =
        meaning.kind == CallKind::other ||
        (meaning.kind == CallKind::load_module && open_.call.stream != kNone);
    if (!is_incidental) {
      open_.call.kind = meaning.kind;
      open_.per_thread = entry.per_thread;
      take(meaning.identify, data);
      if (!is_query(meaning.kind)) journal();
      polled_ = is_query(meaning.kind);
    }
    take(meaning.before, data);
  }

  void close(bool succeeded) {
    if (std::exchange(polled_, false) && !succeeded) return;
    if (!succeeded) open_.call.kind = CallKind::other;
    if (!has_seen_context_)
      has_seen_context_ = recorder().handles.context(current_context()) != kNone;
    open_.call.end = now();
    if (open_.index == kNone) journal();
    open_.call.end = std::max(open_.call.end, open_.call.start);
    recorder().recording.end_call(open_.index, open_.call, correlation_, open_.ranges);
  }

  void journal() {
    if (open_.index == kNone) {
      open_.index = recorder().recording.begin_call(open_.call, correlation_);
    } else {
      recorder().recording.update(open_.index, open_.call);
    }
  }

  void take(DriverCall::Step step, const CUpti_CallbackData& data) {
    if (step != nullptr) step(open_, const_cast<void*>(data.functionParams));
  }

  static inline std::atomic<Index> thread_count_ = 0;

  const Index number_ = thread_count_++;
  bool busy_ = false;
  bool polled_ = false;
  bool has_seen_context_ = false;
  int depth_ = 0;
  OpenCall open_;
  Correlation correlation_ = 0;
  StackMemo stacks_;
};

void on_api_call(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  guarded([&] {
    // Never freed, as destructors that run after a thread_local's still make CUDA calls.
    thread_local auto* const thread = new CallingThread;
    EntryPoint& entry =
        domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_entries.at(id) : driver_entries.at(id);
    thread->on_callback(entry, *static_cast<const CUpti_CallbackData*>(data));
  });
}

void follow(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
            std::span<EntryPoint> entries) {
  const bool in_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
  for (CUpti_CallbackId id = 1; id < entries.size(); ++id) {
    const char* full_name = nullptr;
    if (cuptiGetCallbackName(domain, id, &full_name) != CUPTI_SUCCESS) continue;
    const ApiName name(full_name);
    EntryPoint& entry = entries[id];
    entry.name = name.plain;
    entry.per_thread = name.per_thread;
    entry.meaning = in_driver ? find_driver_call(name.entry) : nullptr;
    if (in_driver ? entry.meaning == nullptr : is_trivial(name.entry)) continue;
    require_cupti(cuptiEnableCallback(1, subscriber, domain, id), "follow a CUDA call");
  }
}

}  // namespace

void record_api_calls() {
  CUpti_SubscriberHandle subscriber = nullptr;
  require_cupti(cuptiSubscribe(&subscriber, on_api_call, nullptr), "attach to the program");
  follow(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, runtime_entries);
  follow(subscriber, CUPTI_CB_DOMAIN_DRIVER_API, driver_entries);
}

}  // namespace overlap::record
