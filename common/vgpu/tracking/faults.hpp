#pragma once

#include <set>
#include <tuple>

#include "vgpu/tracking/footprint.hpp"
#include "vgpu/tracking/issued_operation.hpp"
#include "vgpu/tracking/regions.hpp"

namespace overlap::vgpu {

/// One side of a conflict.
struct Party {
  const IssuedOperation* operation = nullptr;  ///< Null for the host.
  Touch touch = Touch::read;
  Index site = kNone;  ///< Of the access itself.
  bool frees = false;
};

/// What is missing between two accesses that race, as far as can be told.
enum class RaceCause : std::uint8_t {
  unordered,
  narrow_scope,      ///< Both are atomic, but not for each other.
  only_volatile,     ///< Both are volatile, and the word is no flag.
  plain_flag,        ///< A kernel polls a word that the other side writes with a plain store.
  no_acquire,        ///< The blamed side has seen the right flag, and has not fenced.
  no_release,        ///< One side has seen a flag of the other, which does not publish this access.
  early_start,       ///< A programmatic dependent launch does not wait.
  read_only_load,    ///< No wait or flag can order the blamed side. See Touch::read_only_load.
  parent_and_child,  ///< One kernel launched the other, or an ancestor of it.
  two_children,      ///< Both descend from one kernel, and neither from the other.
};

struct OperationRace {
  Party blamed;
  Party other;
  RaceCause cause = RaceCause::unordered;
  MemoryScope needed_scope = MemoryScope::device;
  Severity severity = Severity::error;
  std::uint64_t address = 0;
  Nanoseconds time = 0;  ///< For a race with the host, that of the host's access.
  bool is_hidden =
      false;  ///< The side that was issued first happened to end before the other began.
};

enum class ExceededLimit : std::uint8_t { history, flags };

/// Why work on the device keeps the host off some managed memory.
enum class Exposure : std::uint8_t { unattached, stream_destroyed, attach_pending, same_stream };

/// Words the Tracker's faults, and reports each pair of places once. A race that the timing hid at
/// first is reported once more if it shows later.
class Faults {
 public:
  Faults(const Regions& regions, TrackerReports& reports) : regions_(regions), reports_(reports) {}

  void race(const OperationRace& race);
  /// Both sides are host threads. With `is_folded`, what might order them has been forgotten.
  void thread_race(OperationRace race, bool is_folded);
  /// Two accesses look like a race, but what might order them has been forgotten.
  void unjudged(const OperationRace& race, ExceededLimit limit);
  /// `attached_at` is the site of the call that led to the exposure, if one did.
  void managed_access(const Party& host, const IssuedOperation& running, Exposure exposure,
                      Index attached_at, Nanoseconds time);
  /// The device uses managed memory that was promised to the host or to another stream.
  void broken_attachment(const Party& user, const Attached& attached, Nanoseconds time);

 private:
  using Key = std::tuple<FaultKind, Severity, Index, Index>;

  static Key key_of(FaultKind kind, const Party& first, const Party& second, Severity severity);
  bool is_new(FaultKind kind, const Party& first, const Party& second,
              Severity severity = Severity::error);

  const Regions& regions_;
  TrackerReports& reports_;
  std::set<Key> reported_;
  std::set<Key> hidden_races_;  ///< Those that have not yet shown.
};

}  // namespace overlap::vgpu
