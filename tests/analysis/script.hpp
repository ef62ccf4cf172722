#pragma once

#include <string>
#include <vector>

#include "analysis/analysis.hpp"

namespace overlap {

inline constexpr Nanoseconds kUs = 1'000;
inline constexpr Nanoseconds kMs = 1'000 * kUs;

/// From one time to another.
struct Span {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
};

/// Writes a trace by hand, call by call, on an H100. A test states when each operation ran; the
/// host's clock moves by itself. `line` is the call's line in "main.cu".
class Script {
 public:
  static constexpr Index kLegacy = 0;

  explicit Script(bool is_virtual = true);

  Index stream(StreamKind kind = StreamKind::non_blocking, Index context = 0);

  /// The reference lasts until the next operation.
  Operation& launch(int line, Index stream, Span ran, const std::string& kernel = "work");
  Operation& copy(int line, Index stream, Span ran, Transfer transfer);
  /// A call that returns at once, or at `returns`.
  Call& call(int line, CallKind kind, const std::string& name, Index stream = kLegacy,
             Nanoseconds returns = 0);
  void sync_stream(int line, Index stream, Nanoseconds returns);
  void sync_device(int line, Nanoseconds returns);
  void record(int line, Index stream, Index event);
  void wait(int line, Index stream, Index event);

  /// Makes the last call last until then.
  void hold_host_until(Nanoseconds time);
  void pause_until(Nanoseconds time) { now_ = time; }
  /// The host now uses the memory of the last operation.
  void use_result();
  Index site(int line);

  /// The findings of this severity or worse.
  std::vector<Finding> findings(Severity least = Severity::warning) const;

  Trace trace;

 private:
  Operation& operation(OperationKind kind, Index stream, Span ran);

  Nanoseconds now_ = 0;
};

std::vector<int> lines_of(const Finding& finding);

}  // namespace overlap
