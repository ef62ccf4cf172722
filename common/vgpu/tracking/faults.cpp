#include "vgpu/tracking/faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

namespace overlap::vgpu {
namespace {

/// Pairs grow as the square of the places, and nobody reads this many.
constexpr std::size_t kMostFaults = 1000;

constexpr const char* kKeepTheStream =
    "An attachment lasts only as long as its stream. Destroy the stream after the last use of this "
    "memory, or attach the memory to a stream that lives on.";

Index call_site_of(const Party& party) {
  return party.operation ? party.operation->site : party.site;
}

std::string subject_of(const Party& party) {
  if (!party.operation) return "the host";
  const std::string_view name = party.operation->name;
  if (party.operation->kind == OperationKind::kernel) return fmt::format("kernel `{}`", name);
  if (party.operation->kind == OperationKind::host_function) return "a host function";
  return fmt::format("`{}`", name);
}

std::string_view verb_of(const Party& party) {
  if (party.operation && party.operation->kind == OperationKind::allocate) return "allocates";
  if (party.frees || (party.operation && party.operation->kind == OperationKind::free))
    return "frees";
  return modifies(party.touch) ? "writes" : "reads";
}

std::string place_of(const TrackedRegion& region, std::uint64_t address) {
  if (!region.is_tracked()) return "";
  const char* kind = region.kind == MemoryKind::device    ? "device"
                     : region.kind == MemoryKind::pinned  ? "pinned"
                     : region.kind == MemoryKind::managed ? "managed"
                                                          : "pageable";
  return fmt::format(" They meet at byte {} of a {} buffer of {} bytes.", address - region.begin,
                     kind, region.end - region.begin);
}

void add_site(Fault& fault, Index site) {
  if (site != kNone && std::ranges::count(fault.sites, site) == 0) fault.sites.push_back(site);
}

Fault fault_between(FaultKind kind, const Party& blamed, const Party& other, Nanoseconds time,
                    std::string message) {
  message[0] = static_cast<char>(std::toupper(message[0]));
  Fault fault{.kind = kind, .message = std::move(message), .time = time};
  for (const Index site : {call_site_of(blamed), call_site_of(other), blamed.site, other.site}) {
    add_site(fault, site);
  }
  for (const IssuedOperation* operation : {blamed.operation, other.operation}) {
    if (operation && operation->index != kNone) fault.operations.push_back(operation->index);
  }
  // The kernels of one family are one operation.
  fault.operations.erase(std::unique(fault.operations.begin(), fault.operations.end()),
                         fault.operations.end());
  return fault;
}

std::string flaw_of(const OperationRace& race) {
  switch (race.cause) {
    case RaceCause::unordered: break;
    case RaceCause::narrow_scope: return "the scope of an atomic does not include both";
    case RaceCause::only_volatile: return "`volatile` neither orders the two nor makes them atomic";
    case RaceCause::plain_flag: return "a plain write cannot set a flag";
    case RaceCause::no_acquire: return "has seen its flag but lacks a fence after that";
    case RaceCause::no_release: return "no fence puts this access before the flag that links them";
    case RaceCause::early_start:
      return "may start before that has ended, as a programmatic dependent launch";
    case RaceCause::read_only_load:
      return "does so with a read-only load, which no wait or flag orders. `__ldg` and "
             "`__restrict__` give such loads, which are for memory that cannot change while the "
             "kernel runs";
    case RaceCause::parent_and_child:
      return "nothing orders the two. A child follows only what its launching thread had done or "
             "waited for, and a parent never waits for its child";
    case RaceCause::two_children: return "nothing orders these two launches from the device";
  }
  if (race.blamed.operation && race.other.operation) return "nothing orders the two";
  return race.other.operation ? "has not waited for it to finish"
                              : "nothing orders it after that thread";
}

/// Empty where the usual cure, a wait, fits.
std::string cure_for(const OperationRace& race, const Regions& regions) {
  if (race.blamed.frees && regions.at(race.address).kind == MemoryKind::device) {
    return "cudaFree does not wait when the memory is from cudaMallocAsync. Use cudaFreeAsync, "
           "in the stream that uses the memory.";
  }
  const bool is_system = race.needed_scope == MemoryScope::system;
  const char* fence = is_system ? "__threadfence_system()" : "__threadfence()";
  switch (race.cause) {
    case RaceCause::unordered: break;
    case RaceCause::narrow_scope:
      return is_system ? "Use an atomic of system scope in the kernel, such as atomicAdd_system."
                       : "Use atomics of device scope, such as atomicAdd, not atomicAdd_block.";
    case RaceCause::only_volatile:
      return "Use atomics on both sides, or make one side wait for the other.";
    case RaceCause::plain_flag:
      return "Set the flag with a volatile or atomic store, or with a copy of that one word.";
    case RaceCause::no_acquire:
      return race.blamed.operation && race.blamed.operation->kind == OperationKind::kernel
                 ? fmt::format("Call {} between reading the flag and this access.", fence)
                 : "Load the flag with std::memory_order_acquire.";
    case RaceCause::no_release:
      return fmt::format(
          "Set the flag only after this access and a {}. If another thread of the block sets it, "
          "__syncthreads() must come between as well. Wait for the flag of every block concerned.",
          fence);
    case RaceCause::early_start:
      return "Call cudaGridDependencySynchronize() in the later kernel before this access, or "
             "launch it without programmaticStreamSerializationAllowed.";
    case RaceCause::read_only_load:
      return "Read this memory with an ordinary load, after the wait for it: not with __ldg, and "
             "not through a __restrict__ pointer.";
    case RaceCause::parent_and_child:
      return "If the child needs the parent's work, do that before the launch, with "
             "__syncthreads() between if other threads do it. If the parent needs the child's, "
             "move that part to a kernel in cudaStreamTailLaunch.";
    case RaceCause::two_children:
      return "Give each its own memory. If one needs the other, launch both into one ordinary "
             "stream, or the second into cudaStreamTailLaunch. Each block has a null stream of its "
             "own.";
  }
  return {};
}

std::string conflict_of(const OperationRace& race) {
  const char* also = verb_of(race.blamed) == verb_of(race.other) ? "also " : "";
  return fmt::format("{} {} memory that {} {}{}", subject_of(race.blamed), verb_of(race.blamed),
                     subject_of(race.other), also, verb_of(race.other));
}

std::string reason_for(Exposure exposure, const char* user) {
  switch (exposure) {
    case Exposure::same_stream:
      return fmt::format("The memory is attached to that {}'s stream", user);
    case Exposure::attach_pending:
      return "Its cudaStreamAttachMemAsync may not have taken effect, as the host has not waited "
             "for it";
    case Exposure::stream_destroyed:
      return "This allocation was attached to a stream, but destroying that stream undid the "
             "attachment";
    case Exposure::unattached: break;
  }
  return fmt::format(
      "This allocation is not attached to a stream, so that holds even if the {} never uses it",
      user);
}

}  // namespace

Faults::Key Faults::key_of(FaultKind kind, const Party& first, const Party& second,
                           Severity severity) {
  const Index one = call_site_of(first);
  const Index other = call_site_of(second);
  return {kind, severity, std::min(one, other), std::max(one, other)};
}

bool Faults::is_new(FaultKind kind, const Party& first, const Party& second, Severity severity) {
  // Notes and warnings must leave room for an error.
  const std::size_t most = severity == Severity::error ? kMostFaults : kMostFaults / 2;
  return reported_.size() < most && reported_.insert(key_of(kind, first, second, severity)).second;
}

void Faults::race(const OperationRace& race) {
  const bool on_device = race.blamed.operation && race.other.operation;
  const FaultKind kind = on_device ? FaultKind::stream_race : FaultKind::host_race;
  const Key key = key_of(kind, race.blamed, race.other, race.severity);
  if (is_new(kind, race.blamed, race.other, race.severity)) {
    if (race.is_hidden && race.cause == RaceCause::unordered) hidden_races_.insert(key);
  } else if (race.is_hidden || hidden_races_.erase(key) == 0) {
    return;
  }
  Fault fault = fault_between(kind, race.blamed, race.other, race.time,
                              fmt::format("{}, and {}.{}", conflict_of(race), flaw_of(race),
                                          place_of(regions_.at(race.address), race.address)));
  if (race.blamed.frees && !race.blamed.operation &&
      regions_.at(race.address).kind == MemoryKind::device) {
    fault.message += " cudaFree waits for nothing if the memory is from cudaMallocAsync.";
  }
  fault.severity = race.severity;
  fault.fix = cure_for(race, regions_);
  fault.contest = {.blamed_writes = modifies(race.blamed.touch),
                   .other_writes = modifies(race.other.touch)};
  if (const TrackedRegion region = regions_.at(race.address); region.is_tracked()) {
    fault.contest.buffer = {region.begin, region.end - region.begin};
    fault.contest.allocated_at = region.site;
  }
  reports_.report(fault);
}

void Faults::thread_race(OperationRace race, bool is_folded) {
  if (is_folded) return unjudged(race, ExceededLimit::history);
  if (!modifies(race.blamed.touch)) std::swap(race.blamed, race.other);
  if (!is_new(FaultKind::thread_race, race.blamed, race.other)) return;
  const char* also = verb_of(race.blamed) == verb_of(race.other) ? "also " : "";
  reports_.report(fault_between(
      FaultKind::thread_race, race.blamed, race.other, race.time,
      fmt::format("One host thread {} memory that another {}{}, and nothing orders the two.{}",
                  verb_of(race.blamed), also, verb_of(race.other),
                  place_of(regions_.at(race.address), race.address))));
}

void Faults::unjudged(const OperationRace& race, ExceededLimit limit) {
  if (!is_new(FaultKind::unjudged, race.blamed, race.other)) return;
  reports_.report(fault_between(
      FaultKind::unjudged, race.blamed, race.other, race.time,
      fmt::format("{}, and whether they race was not judged, because {}.", conflict_of(race),
                  limit == ExceededLimit::history
                      ? "the history of accesses had passed its memory limit"
                      : "what a flag publishes had passed its memory limit")));
}

void Faults::managed_access(const Party& host, const IssuedOperation& running, Exposure exposure,
                            Index attached_at, Nanoseconds time) {
  const Party device{.operation = &running};
  if (!is_new(FaultKind::managed_access, host, device)) return;
  const char* user = running.kind == OperationKind::kernel ? "kernel"
                     : running.kind == OperationKind::copy ? "copy"
                                                           : "set";
  Fault fault = fault_between(
      FaultKind::managed_access, host, device, time,
      fmt::format("{} {} managed memory while {} may be running, which a device without "
                  "concurrent managed access forbids. {}.",
                  subject_of(host), verb_of(host), subject_of(device), reason_for(exposure, user)));
  add_site(fault, attached_at);
  if (exposure == Exposure::stream_destroyed) fault.fix = kKeepTheStream;
  // No attachment lets both sides use a flag at once.
  if (atomicity_of(host.touch) != Atomicity::plain) {
    fault.fix =
        "A flag or counter that the host shares with a running kernel belongs in mapped pinned "
        "memory: allocate it with cudaHostAlloc and cudaHostAllocMapped.";
  }
  reports_.report(fault);
}

void Faults::broken_attachment(const Party& user, const Attached& attached, Nanoseconds time) {
  if (!is_new(FaultKind::managed_access, user, user)) return;
  const bool is_kernel = user.operation->kind == OperationKind::kernel;
  Fault fault = fault_between(
      FaultKind::managed_access, user, {}, time,
      fmt::format("{} {} managed memory that is attached to {}. {} on a device without concurrent "
                  "managed access.",
                  subject_of(user), verb_of(user),
                  attached.attachment == Attachment::host ? "the host" : "another stream",
                  is_kernel ? "The results are undefined" : "The call fails"));
  fault.fix = "Use it only in the stream that it is attached to, or leave it unattached.";
  add_site(fault, attached.site);
  if (attached.by == AttachedBy::destroyed_stream) {
    fault.message +=
        " It went back to the host when the stream that it was attached to was destroyed.";
    fault.fix = kKeepTheStream;
  }
  reports_.report(fault);
}

}  // namespace overlap::vgpu
