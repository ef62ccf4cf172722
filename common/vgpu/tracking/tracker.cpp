#include "vgpu/tracking/tracker.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <optional>
#include <utility>

#include "vgpu/tracking/kernel_tracker.hpp"
#include "vgpu/tracking/managed.hpp"

namespace overlap::vgpu {
namespace {

bool is_one_word(const Touched& touched) {
  if (touched.runs.size() != 1) return false;
  const ByteMask& run = touched.runs.front();
  const std::uint64_t bytes = run.end() - run.begin();
  return bytes <= sizeof(std::uint64_t) && std::has_single_bit(bytes) && run.begin() % bytes == 0;
}

}  // namespace

struct Tracker::State {
  struct Issued {
    IssuedOperation operation;
    Index actor = kNone;  ///< For what it reports as a whole.
    Clock acquired;       ///< Through flags, by the time that it ends.
    Clock descendants;    ///< All that its children, and theirs, have done or come after.
    bool descendant_saw_flag = false;
  };
  struct HostThread {
    const IssuedOperation* host_function = nullptr;
    Point last_fence;
    Clock unfenced;  ///< Seen through relaxed loads since then.
  };

  State(Ordering& ordering, TrackerReports& reports, const TrackingLimits& limits)
      : ordering(ordering),
        actors(ordering),
        faults(regions, reports),
        flag_table(limits.flag_pages),
        conflicts(actors, flag_table, faults, reports, limits.history_bytes),
        flags(
            ordering, actors, flag_table, conflicts,
            [this](Index actor, Footprint& footprint, Nanoseconds time) {
              record({.actor = actor, .time = time}, footprint);
            },
            limits.log_entries) {}

  HostThread& host_thread(Index thread) {
    if (host_threads.size() <= thread) host_threads.resize(thread + 1);
    return host_threads[thread];
  }

  Toucher operation_toucher(Node node, Nanoseconds time) {
    Issued& entry = issued.at(node);
    if (entry.actor == kNone) {
      entry.actor =
          actors.add({actors.start_of(node), ordering.moment(node).point, &entry.operation});
    }
    return {.actor = entry.actor, .time = time};
  }

  Toucher thread_toucher(Index thread, Nanoseconds time) {
    const Moment present = ordering.present(thread);
    const HostThread& state = host_thread(thread);
    Actor actor{present, present.point, state.host_function, ordering.size(), state.unfenced};
    actor.first_access = time;
    return {actors.resume(actor), thread, time};
  }

  void record(const Toucher& toucher, Footprint& footprint) {
    const IssuedOperation& operation = *actors[toucher.actor].operation;
    const bool is_transfer = (operation.kind == OperationKind::copy && !operation.is_prefetch) ||
                             operation.kind == OperationKind::set;
    for (Touched& touched : footprint.take()) {
      if (is_transfer && modifies(touched.touch) && is_one_word(touched)) {
        if (touched.touch == Touch::write) touched.touch = Touch::word_copy;
        const std::uint64_t word = touched.runs.front().begin();
        flags.write({&word, 1}, touched.runs.front().end() - word,
                    {operation.node, FlagOrder::kWholeOperation}, false);
      }
      conflicts.record(toucher, touched);
      if (managed_rule && operation.kind == OperationKind::kernel) {
        check_attachments(operation, touched, toucher.time);
      }
    }
  }

  void forget(std::uint64_t begin, std::uint64_t end) {
    conflicts.forget(begin, end);
    flag_table.forget(begin, end);
  }

  /// Pageable memory is freed and reused out of our sight, so it is tracked only until some thread
  /// has seen its copy end.
  bool retire_if_copied(const TrackedRegion& region) {
    if (region.copy == kNone || !ordering.known_finished_by_any_thread(region.copy)) {
      return false;
    }
    regions.remove(region.begin, region.end);
    forget(region.begin, region.end);
    return true;
  }

  void check_attachments(const IssuedOperation& kernel, const Touched& touched, Nanoseconds time) {
    for (const ByteMask& run : touched.runs) {
      for (const TrackedRegion& region : regions.overlapping(run.begin(), run.end())) {
        if (region.kind != MemoryKind::managed || !run.first_shared({region.begin, region.end}))
          continue;
        managed_rule->admit(region.begin, {&kernel, touched.touch, touched.site},
                            ordering.stream_of(kernel.node), time);
      }
    }
  }

  Ordering& ordering;
  Actors actors;
  Regions regions;
  Faults faults;
  FlagTable flag_table;
  Conflicts conflicts;
  FlagOrder flags;

  std::optional<ManagedRule> managed_rule;
  std::deque<Issued> issued;  ///< By node.
  std::vector<HostThread> host_threads;
};

Tracker::Tracker(Ordering& ordering, TrackerReports& reports, bool concurrent_managed_access,
                 const TrackingLimits& limits)
    : state_(std::make_unique<State>(ordering, reports, limits)) {
  if (!concurrent_managed_access) state_->managed_rule.emplace(ordering, state_->faults);
}

Tracker::~Tracker() = default;

void Tracker::add_memory(ByteRange range, MemoryKind kind, Index site) {
  const std::uint64_t end = range.address + range.bytes;
  for (const TrackedRegion& old : state_->regions.overlapping(range.address, end)) {
    state_->retire_if_copied(old);
  }
  state_->regions.add({range.address, end, kind, kNone, site});
}

void Tracker::remove_memory(ByteRange range) {
  state_->regions.remove(range.address, range.address + range.bytes);
  state_->forget(range.address, range.address + range.bytes);
  if (state_->managed_rule) state_->managed_rule->remove(range.address);
}

void Tracker::attach(std::uint64_t address, const Attached& attached) {
  if (!state_->managed_rule) return;
  state_->managed_rule->attach(state_->regions.at(address).begin, attached);
}

bool Tracker::admit_transfer(const IssuedOperation& transfer, Index stream, Touch touch,
                             std::uint64_t managed, Nanoseconds time) {
  return !state_->managed_rule || state_->managed_rule->admit(state_->regions.at(managed).begin,
                                                              {&transfer, touch}, stream, time);
}

void Tracker::note_managed_transfer(Node node, std::uint64_t managed) {
  if (!state_->managed_rule) return;
  state_->managed_rule->begin_transfer(state_->regions.at(managed).begin,
                                       state_->issued.at(node).operation);
}

void Tracker::issue(const IssuedOperation& operation) {
  if (state_->issued.size() <= operation.node) state_->issued.resize(operation.node + 1);
  IssuedOperation& kept = state_->issued[operation.node].operation = operation;
  kept.device = state_->ordering.device_of(kept.node);
  if (state_->managed_rule && kept.kind == OperationKind::kernel) state_->managed_rule->begin(kept);
}

std::vector<Node> Tracker::allow_early_start(Index thread, Node kernel,
                                             std::vector<Node> primaries) {
  std::erase_if(primaries, [&](Node primary) {
    const IssuedOperation& before = state_->issued.at(primary).operation;
    return before.node == kNone || before.kind != OperationKind::kernel;
  });
  if (!primaries.empty()) state_->actors.allow_early_start(thread, kernel, primaries);
  return primaries;
}

void Tracker::watch_pageable(Node node, ByteRange range) {
  const std::uint64_t end = range.address + range.bytes;
  bool is_fresh = true;
  for (const TrackedRegion& old : state_->regions.overlapping(range.address, end)) {
    if (old.kind != MemoryKind::pageable) return;
    is_fresh = state_->retire_if_copied(old) && is_fresh;
  }
  if (is_fresh) state_->forget(range.address, end);
  state_->regions.add({range.address, end, MemoryKind::pageable, node});
}

void Tracker::stage_pageable(Node node, ByteRange source, Nanoseconds time) {
  const std::vector<TrackedRegion> downloads =
      state_->regions.overlapping(source.address, source.address + source.bytes);
  if (downloads.empty()) return;
  for (const TrackedRegion& region : downloads) {
    // An unordered one that has been waited for is another thread's, in memory since reused.
    if (region.copy != kNone && !state_->ordering.happens_before(region.copy, node)) {
      state_->retire_if_copied(region);
    }
  }
  state_->conflicts.check(state_->operation_toucher(node, time),
                          {.runs = page_runs(source.address, source.bytes)});
}

std::unique_ptr<KernelTracker> Tracker::start_kernel(Node node, const KernelTraits& traits) {
  State::Issued& kernel = state_->issued.at(node);
  return std::make_unique<KernelTracker>(state_->ordering, state_->actors, state_->flags,
                                         state_->conflicts, kernel.operation, traits,
                                         kernel.acquired);
}

void Tracker::note_times(Node node, Nanoseconds start, Nanoseconds end) {
  IssuedOperation& operation = state_->issued.at(node).operation;
  operation.start = start;
  operation.end = end;
}

void Tracker::record(Node node, Footprint& footprint, Nanoseconds time) {
  if (!footprint.empty()) state_->record(state_->operation_toucher(node, time), footprint);
}

std::vector<Index> Tracker::overwritten_by(Node node) const {
  return state_->conflicts.overwritten_by(node);
}

std::vector<Index> Tracker::finish(Node node) {
  const State::Issued& entry = state_->issued.at(node);
  const Clock acquired = state_->actors.join(entry.acquired, entry.descendants);
  if (acquired != Clock{})
    state_->actors.add_acquired(state_->ordering.moment(node).point, acquired);
  return state_->conflicts.take_dependencies(node);
}

bool Tracker::has_seen_flag(Node node) const {
  const State::Issued& entry = state_->issued.at(node);
  return entry.descendant_saw_flag ||
         (entry.operation.kind == OperationKind::kernel && entry.acquired != Clock{});
}

bool Tracker::has_seen_host_flag(Node node) const { return state_->flags.has_seen_host(node); }

Node Tracker::issue_child(Node parent, IssuedOperation child, Clock past) {
  child.node = state_->ordering.add_child(parent, past);
  child.parent = &state_->issued.at(parent).operation;
  child.index = child.parent->index;
  child.device = child.parent->device;
  child.family = child.parent->host_node();
  state_->issued.resize(child.node + 1);
  state_->issued.back().operation = child;
  return child.node;
}

Clock Tracker::end_of(Node kernel) {
  const Node family = state_->issued.at(kernel).operation.host_node();
  if (family != kernel && has_seen_flag(kernel)) state_->issued[family].descendant_saw_flag = true;
  return state_->actors.join(state_->ordering.flatten(state_->ordering.moment(kernel)),
                             state_->issued.at(kernel).acquired);
}

void Tracker::add_children(Node kernel, Clock descendants) {
  state_->issued.at(kernel).descendants = descendants;
}

const Regions& Tracker::regions() const { return state_->regions; }

void Tracker::record_host(Index thread, const Touched& touched, Nanoseconds time) {
  const Toucher toucher = state_->thread_toucher(thread, time);
  const Actor& actor = state_->actors[toucher.actor];
  Touched tracked{.touch = touched.touch, .site = touched.site, .frees = touched.frees};
  for (const ByteMask& run : touched.runs) {
    bool is_tracked = false;
    for (const TrackedRegion& region : state_->regions.overlapping(run.begin(), run.end())) {
      if (!run.first_shared({region.begin, region.end})) continue;
      if (actor.is_host() && state_->retire_if_copied(region)) {
        state_->conflicts.note_host_access(toucher, state_->issued[region.copy].operation,
                                           touched.site);
        continue;
      }
      is_tracked = true;
      if (region.kind == MemoryKind::managed && state_->managed_rule) {
        state_->managed_rule->touch(region.begin, {actor.operation, touched.touch, touched.site},
                                    actor.start, time);
      }
    }
    if (is_tracked) tracked.runs.push_back(run);
  }
  state_->conflicts.record(toucher, tracked);
  // Whoever is given this memory next is not to blame.
  for (const ByteMask& run : tracked.runs) {
    if (touched.frees && state_->regions.at(run.begin()).kind == MemoryKind::pageable) {
      state_->regions.remove(run.begin(), run.end());
    }
  }
}

void Tracker::record_host_flag(Index thread, const HostFlagAccess& access, Nanoseconds time) {
  Ordering& ordering = state_->ordering;
  Actors& actors = state_->actors;
  const ByteRange& word = access.word;
  const Touched touched{access.touch, access.site, page_runs(word.address, word.bytes)};
  if (modifies(access.touch)) {
    record_host(thread, touched, time);
    Moment published;
    ordering.release(thread, published);
    if (!access.orders) published.point = state_->host_thread(thread).last_fence;
    state_->flags.write({&word.address, 1}, word.bytes, state_->flags.release_by_host(published),
                        access.is_update);
    return;
  }
  // The word must be known as a flag by the time that this read is compared with its writes.
  Sighting sighting;
  state_->flags.poll({kNone, ordering.present(thread), time}, {&word.address, 1}, word.bytes,
                     sighting);
  record_host(thread, touched, time);
  const Clock seen = actors.join(sighting.of_device, sighting.flag_writes);
  if (access.orders) {
    ordering.acquire(thread, {.past = seen});
  } else {
    Clock& unfenced = state_->host_thread(thread).unfenced;
    unfenced = actors.join(unfenced, seen);
  }
}

bool Tracker::reaches(Point point, const Moment& later) const {
  return state_->actors.reaches(point, later);
}

void Tracker::report_thread_race(const OperationRace& race, bool is_folded) {
  state_->faults.thread_race(race, is_folded);
}

bool Tracker::is_polled(std::uint64_t address) const {
  return state_->flag_table.is_polled(address);
}

void Tracker::fence_host(Index thread) {
  State::HostThread& state = state_->host_thread(thread);
  state_->ordering.acquire(thread, {.past = std::exchange(state.unfenced, {})});
  state.last_fence = state_->ordering.present(thread).point;
  // So that later accesses get a later point.
  Moment unused;
  state_->ordering.release(thread, unused);
}

void Tracker::begin_host_function(Index thread, Node node) {
  state_->host_thread(thread).host_function = &state_->issued.at(node).operation;
}

const IssuedOperation* Tracker::host_function_of(Index thread) const {
  return state_->host_thread(thread).host_function;
}

void Tracker::end_host_function(Index thread) {
  const Node node = std::exchange(state_->host_thread(thread).host_function, nullptr)->node;
  state_->issued[node].acquired = state_->ordering.flatten(state_->ordering.present(thread));
}

}  // namespace overlap::vgpu
