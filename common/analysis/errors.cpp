// The six causes that make a program wrong, rather than slow.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/analysis.hpp"

namespace overlap {
namespace {

template <class Test>
bool concerns(const Trace& trace, const Fault& fault, Test test) {
  return std::any_of(fault.operations.begin(), fault.operations.end(),
                     [&](Index operation) { return test(trace.operations[operation]); });
}

std::string stream_race_fix(const Trace& trace, const Fault& fault) {
  const auto allocates_or_frees = [](const Operation& operation) {
    return operation.kind == OperationKind::allocate || operation.kind == OperationKind::free;
  };
  const auto is_in_legacy_stream = [&](const Operation& operation) {
    return trace.streams[operation.stream].kind == StreamKind::legacy;
  };
  const auto is_staged_upload = [&](const Operation& operation) {
    return trace.calls[operation.call].kind == CallKind::blocking_copy &&
           operation.transfer.from == MemoryKind::pageable &&
           operation.transfer.to == MemoryKind::device;
  };
  std::string fix =
      "If each is meant to have memory of its own, give each stream its own buffer. If the second "
      "needs the first, put both in one stream; or call cudaEventRecord after the first, and make "
      "the second one's stream wait for that event with cudaStreamWaitEvent.";
  if (concerns(trace, fault, allocates_or_frees)) {
    fix += " cudaMallocAsync and cudaFreeAsync take effect in their own stream only.";
  } else if (concerns(trace, fault, is_in_legacy_stream)) {
    fix += " One of them is in the default stream, which a non-blocking stream ignores.";
  }
  if (concerns(trace, fault, is_staged_upload)) {
    fix += " Even cudaMemcpy can return before an upload from pageable memory has arrived.";
  }
  return fix;
}

std::string managed_access_fix(const Trace& trace, const Fault& fault) {
  const bool blames_a_launch =
      fault.operations.size() == 1 && !fault.sites.empty() &&
      fault.sites.front() == trace.calls[trace.operations[fault.operations.front()].call].site;
  if (blames_a_launch) {
    return "Attach memory that a kernel uses to that kernel's stream, or leave it unattached.";
  }
  return "Touch it before the launch, or after waiting for the kernel. To touch it meanwhile, "
         "attach this allocation with cudaStreamAttachMemAsync to a stream in which no kernel is "
         "running, and wait for that stream once, so that the attach takes effect.";
}

/// A library's kernel can have a name of several lines.
std::string with_short_names(const Trace& trace, const Fault& fault) {
  std::string message = fault.message;
  for (const Index index : fault.operations) {
    const Operation& operation = trace.operations[index];
    if (operation.kind != OperationKind::kernel) continue;
    const std::string full = "`" + trace.kernels[operation.launch.kernel].name + "`";
    const std::size_t at = message.find(full);
    if (at != std::string::npos)
      message.replace(at, full.size(), "`" + describe(trace, operation) + "`");
  }
  return message;
}

std::set<Index> sites_of_plain_frees(const Trace& trace) {
  std::set<Index> sites;
  for (const Call& call : trace.calls) {
    const std::string& name = trace.names[call.name];
    if (name == "cudaFree" || name == "cuMemFree") sites.insert(call.site);
  }
  return sites;
}

/// A load waits for the kernel that is stuck, and holds back the work that might have freed it.
void add_load_behind(Finding& deadlock, const Trace& trace) {
  if (deadlock.operations.empty()) return;
  const Index stuck = trace.operations[deadlock.operations.front()].call;
  for (const Load& load : trace.loads) {
    if (load.call == kNone || load.call <= stuck) continue;
    add_location(deadlock, trace, trace.calls[load.call].site);
    deadlock.message +=
        " A later call loads a kernel, and a load waits for running work, so nothing after it can "
        "start.";
    deadlock.fix =
        "Load every kernel before any work starts, with cudaFuncGetAttributes. " + deadlock.fix;
    return;
  }
}

Finding finding_of_fault(const Trace& trace, const Fault& fault, const std::set<Index>& frees) {
  Finding finding{.message = with_short_names(trace, fault), .operations = fault.operations};
  switch (fault.kind) {
    case FaultKind::stream_race:
      finding.cause = Cause::stream_race;
      finding.fix = stream_race_fix(trace, fault);
      break;
    case FaultKind::host_race:
      finding.cause = Cause::host_race;
      finding.fix =
          "An asynchronous call uses its memory when it runs, not when it is issued. Wait for it "
          "with cudaStreamSynchronize or cudaEventSynchronize before the host touches these bytes, "
          "or give each piece of work a buffer of its own.";
      if (std::any_of(fault.sites.begin(), fault.sites.end(),
                      [&](Index site) { return frees.contains(site); })) {
        finding.fix =
            "cudaFree does not wait when the memory is from cudaMallocAsync. Use cudaFreeAsync, in "
            "the stream that uses the memory.";
      }
      break;
    case FaultKind::managed_access:
      finding.cause = Cause::managed_access;
      finding.fix = managed_access_fix(trace, fault);
      break;
    case FaultKind::out_of_bounds:
      finding.cause = Cause::out_of_bounds;
      finding.fix =
          "Check the index against the array's length, the allocation's size (in bytes, not "
          "elements), and that the pointer is to live memory that the GPU can reach.";
      break;
    default:
      finding.cause = Cause::deadlock;
      finding.fix =
          "CUDA never promises that two kernels or blocks run at the same time, so one must not "
          "spin on another. Order them with a stream or an event, and let every thread of a block "
          "reach each barrier.";
  }
  for (const Index site : fault.sites) add_location(finding, trace, site);
  for (const Index operation : fault.operations) {
    add_location(finding, trace, trace.calls[trace.operations[operation].call].site);
  }
  if (finding.cause == Cause::deadlock) add_load_behind(finding, trace);
  return finding;
}

bool is_in_window(const Trace& trace, const Fault& fault, Window window) {
  const auto is_issued_in_window = [&](Index operation) {
    return window.contains(trace.calls[trace.operations[operation].call]);
  };
  return (window.start <= fault.time && fault.time < window.end) ||
         std::any_of(fault.operations.begin(), fault.operations.end(), is_issued_in_window);
}

struct EarlyWait {
  Index call = kNone;
  Index later_record = kNone;
  bool guards_work = false;  ///< Work was issued behind the wait before the event was recorded.
};

/// The waits whose event had no record. A loop that guards a buffer with the event of its previous
/// use makes such a wait in its first round, rightly, so that is left out.
std::vector<EarlyWait> early_waits(const Trace& trace, Window window) {
  std::vector<EarlyWait> waits;
  std::map<Index, std::vector<std::size_t>> waits_of_event;
  std::map<Index, Index> last_work;  // By stream; kNone stands for any.
  std::set<Index> recorded, sites_that_bind;
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    if (call.kind == CallKind::enqueue && !waits.empty()) {
      last_work[call.stream] = last_work[kNone] = index;
    }
    if (call.event == kNone) continue;
    if (call.kind == CallKind::record_event && recorded.insert(call.event).second) {
      for (const std::size_t wait : waits_of_event[call.event]) {
        const Call& waiter = trace.calls[waits[wait].call];
        const Index stream = waiter.kind == CallKind::wait_event ? waiter.stream : kNone;
        waits[wait].later_record = index;
        waits[wait].guards_work = last_work[stream] > waits[wait].call;
      }
    } else if (call.kind == CallKind::wait_event || call.kind == CallKind::sync_event) {
      if (recorded.contains(call.event)) {
        sites_that_bind.insert(call.site);
      } else if (window.contains(call)) {
        waits_of_event[call.event].push_back(waits.size());
        waits.push_back({index});
      }
    }
  }
  std::erase_if(waits, [&](const EarlyWait& wait) {
    return wait.guards_work && sites_that_bind.contains(trace.calls[wait.call].site);
  });
  return waits;
}

Finding finding_of_early_wait(const Trace& trace, const EarlyWait& wait) {
  const Call& call = trace.calls[wait.call];
  Finding finding{.cause = Cause::unrecorded_event};
  finding.message = fmt::format(
      "`{}` waits for an event that had not been recorded, so it waits for nothing, and CUDA "
      "reports no error. ",
      trace.names[call.name]);
  finding.fix =
      "A wait takes the event as it is at that call. Issue the work, then cudaEventRecord in the "
      "same stream, and only then the wait.";
  add_location(finding, trace, call.site);
  if (wait.later_record == kNone) {
    finding.message += "The event is never recorded at all.";
  } else {
    finding.message += "The event's first record comes after the wait.";
    add_location(finding, trace, trace.calls[wait.later_record].site);
  }
  return finding;
}

/// The first call from which an event may be recorded unseen, as a graph's node or in a capture.
Index first_unseen_record(const Trace& trace) {
  if (trace.coverage.dropped_records > 0) return 0;
  std::vector<bool> is_about_graphs;
  for (const std::string& name : trace.names) {
    is_about_graphs.push_back(name.find("GraphLaunch") != name.npos ||
                              name.find("BeginCapture") != name.npos);
  }
  const auto first = std::find_if(trace.calls.begin(), trace.calls.end(),
                                  [&](const Call& call) { return is_about_graphs[call.name]; });
  return static_cast<Index>(first - trace.calls.begin());
}

/// Keeps one finding for each cause and pair of lines.
class ErrorList {
 public:
  void add(Finding finding) {
    std::set<Line> lines;
    for (std::size_t i = 0; i < std::min<std::size_t>(2, finding.locations.size()); ++i) {
      const Location& location = finding.locations[i];
      lines.emplace(location.file.empty() ? location.function : location.file, location.line);
    }
    const auto [known, is_new] = positions_.try_emplace({finding.cause, lines}, findings_.size());
    if (is_new) {
      findings_.push_back(std::move(finding));
    } else {
      ++findings_[known->second].repeats;
    }
  }

  std::vector<Finding> take() { return std::move(findings_); }

 private:
  using Line = std::pair<std::string, int>;
  std::map<std::pair<Cause, std::set<Line>>, std::size_t> positions_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> errors(const Trace& trace, Window window) {
  ErrorList list;
  // These come first, because the race that follows from one goes away with it.
  const Index unseen = first_unseen_record(trace);
  for (const EarlyWait& wait : early_waits(trace, window)) {
    const bool is_certain =
        wait.call < unseen || (trace.coverage.dropped_records == 0 && wait.later_record != kNone);
    if (is_certain) list.add(finding_of_early_wait(trace, wait));
  }
  const std::set<Index> frees =
      trace.faults.empty() ? std::set<Index>{} : sites_of_plain_frees(trace);
  for (const Fault& fault : trace.faults) {
    if (fault.kind != FaultKind::unsupported && is_in_window(trace, fault, window)) {
      list.add(finding_of_fault(trace, fault, frees));
    }
  }
  return list.take();
}

}  // namespace overlap
