#include "vgpu/api/runtime.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "trace/failure_reasons.hpp"
#include "trace/prompt_output.hpp"
#include "vgpu/api/paging.hpp"

namespace overlap::vgpu::api {
namespace {

constexpr const char* kProfileVariable = "OVERLAP_PROFILE";
constexpr int kProgramFailed = 1;
constexpr int kCouldNotJudge = 2;

[[noreturn]] void exit_saying(const std::string& message, int status) {
  std::fflush(nullptr);
  std::fprintf(stderr, "virtual GPU: %s\n", message.c_str());
  _exit(status);
}

std::string path_from(const char* variable) {
  const char* path = std::getenv(variable);
  if (path != nullptr) return path;
  throw std::runtime_error(
      fmt::format("{} is not set. Run this program through `./overlap explain`.", variable));
}

/// Takes the journal of a process that is not recorded.
std::string nameless_file() {
  return fmt::format("/proc/self/fd/{}", memfd_create("journal", MFD_CLOEXEC));
}

Runtime* start_runtime() {
  write_lines_promptly();
  try {
    const Profile profile = load_profile(path_from(kProfileVariable));
    const char* gpus = std::getenv(kGpusVariable);
    auto* const runtime = new Runtime(profile, gpus != nullptr ? parse_gpu_set(gpus) : GpuSet{},
                                      path_from(kJournalVariable));
    host::connect(*runtime, runtime->tracker(), runtime->sites(), runtime->first_values());
    std::atexit([] { RuntimeScope()->finish_queued_work(); });
    return runtime;
  } catch (const std::exception& error) {
    exit_saying(error.what(), kCouldNotJudge);
  }
}

Runtime& process_runtime() {
  // Not a guarded static: a guard is a lock, and the host model replaces the program's locks.
  static Runtime* runtime = nullptr;
  if (runtime == nullptr) runtime = start_runtime();
  return *runtime;
}

}  // namespace

RuntimeScope::RuntimeScope() : runtime_(process_runtime()) {}

Runtime::Runtime(const Profile& profile, GpuSet gpus, const std::string& journal_path)
    : gpus_(gpus),
      journal_path_(journal_path),
      is_recorded_(claim_journal(journal_path)),
      journal_(is_recorded_ ? journal_path : nameless_file()),
      tracker_(host::ordering(), *this, profile.device.concurrent_managed_access),
      memory_(host::ordering(), tracker_, first_values_),
      scheduler_(profile, gpus) {
  journal_.set(Knowledge{.accesses = true,
                         .clock_reads = true,
                         .unfinished_work = true,
                         .kernel_races = true,
                         .first_values = true,
                         .failed_calls = true,
                         .graph_edges = true});
  Profile each = profile;
  each.device.peer_link = gpus.link_name();
  devices_.reserve(gpus.count);
  for (int number = 0; number < gpus.count; ++number) {
    each.device.number = number;
    devices_.push_back(std::make_unique<Device>(*this, journal_.add(each.device), each));
  }
}

void Runtime::initialise_driver() {
  is_driver_initialised_ = true;
  note_cuda_process(journal_path_, is_recorded_);
  for (const auto& device : devices_) device->apply_connection_limit();
}

void Runtime::finish_queued_work() {
  is_exiting_ = true;
  host::block_until([this] { return scheduler_.is_idle(); });
}

Device& Runtime::device(int number) {
  if (number >= 0 && number < device_count()) return *devices_[number];
  std::string reason = no_such_device(number, device_count());
  if (number > 0 && number < kMostGpus) {
    reason +=
        fmt::format(" For {} virtual GPUs, use --device virtual:h100:{}.", number + 1, number + 1);
  }
  throw CallError{cudaErrorInvalidDevice, reason};
}

ThreadState& Runtime::this_thread() {
  const Index thread = host::this_thread();
  if (thread >= threads_.size()) threads_.resize(thread + 1);
  return threads_[thread];
}

Index Runtime::add_stream(const Stream& stream) {
  host::ordering().add_stream(stream);
  return journal_.add(stream);
}

void Runtime::end_with(const Fault& fault) {
  journal_.add(fault);
  exit_saying(fault.message,
              fault.kind == FaultKind::unsupported ? kCouldNotJudge : kProgramFailed);
}

void Runtime::submit(Node node, Task task, ContextState& context) {
  submitted_.resize(node + 1);
  submitted_[node] = context.device->submit(std::move(task), context);
}

TaskId Runtime::last_task() const {
  TaskId last = 0;
  for (const auto& device : devices_) last = std::max(last, device->last_task());
  return last;
}

Nanoseconds Runtime::next_event_time() { return scheduler_.next_event_time(); }

void Runtime::advance_to(Nanoseconds time) {
  try {
    scheduler_.advance_to(time);
  } catch (const std::exception& error) {
    end_with({FaultKind::unsupported, error.what(), scheduler_.now()});
  }
}

void Runtime::host_wrote() { scheduler_.host_wrote_memory(); }

ByteRange Runtime::settled_pages(std::uint64_t address, bool writes) {
  const Allocation* allocation = memory_.find(address);
  if (allocation == nullptr) return {address, 0};
  if (!allocation->pages) return allocation->range;
  return allocation->pages->settled_around(address, {paging::kHost, writes}, host::now());
}

Nanoseconds Runtime::fault_in(ByteRange range, bool writes) {
  return fault_in_for_host(*this, range, writes);
}

void Runtime::stop(Fault fault) {
  if (fault.kind == FaultKind::deadlock) {
    for (const auto& device : devices_) device->blame_waiting_kernel(fault);
  }
  end_with(fault);
}

void Runtime::report(const Fault& fault) { journal_.add(fault); }

void Runtime::report_once(const Fault& fault) {
  if (reported_once_.emplace(fault.kind, fault.sites.front()).second) report(fault);
}

void Runtime::report(const HostAccess& access) { journal_.add(access); }

void refuse(std::string_view what) {
  const RuntimeScope runtime;
  runtime->end_with({FaultKind::unsupported,
                     fmt::format("{} is not supported. Run this program on a real GPU.", what),
                     host::now(),
                     {runtime->sites().capture()}});
}

}  // namespace overlap::vgpu::api
