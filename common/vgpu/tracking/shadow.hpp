#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "vgpu/tracking/footprint.hpp"

namespace overlap::vgpu {

/// Who touched some bytes, how, and at which line.
struct Mark {
  Index actor = kNone;
  Index site = kNone;
  Touch touch = Touch::read;
  bool is_flag_sized = false;  ///< Its line touched so few bytes that they may be a signal.
  bool frees = false;

  bool operator==(const Mark&) const = default;
};

/// The marks that still matter on each byte. Neighbouring pages with the same history are stored
/// once, and untouched pages not at all.
class Shadow {
 public:
  /// Gets an earlier mark and the first byte shared with it, and says whether the mark may be
  /// taken off the shared bytes.
  using Visitor = std::function<bool(const Mark& earlier, std::uint64_t address)>;

  /// Whether an older mark may take over a newer one's bytes when memory runs short.
  using Kinship = std::function<bool(const Mark& older, const Mark& newer)>;

  explicit Shadow(Kinship kinship) : kinship_(std::move(kinship)) {}

  void visit(const ByteMask& run, const Visitor& visitor);
  void visit_and_mark(const ByteMask& run, const Visitor& visitor, const Mark& mark);
  void forget(std::uint64_t begin, std::uint64_t end);

 private:
  struct Entry {
    Mark mark;
    ByteMask mask;
  };
  struct Segment {
    std::uint64_t end_page = 0;
    std::vector<Entry> entries;  ///< Their bytes lie within its pages.
  };
  using Segments = std::map<std::uint64_t, Segment>;

  /// Returns the first segment at or after the page, having cut any that straddles it.
  Segments::iterator split_at(std::uint64_t page);
  static void visit_segment(Segment& segment, const ByteMask& mask, const Visitor& visitor);
  void merge_with_previous(Segments::iterator segment);
  void fold(Segment& segment) const;
  /// Many operations that each scatter a few bytes on every page would otherwise fill memory.
  void fold_if_over_budget();

  Kinship kinship_;
  Segments segments_;
  std::size_t weight_added_ = 0;
};

}  // namespace overlap::vgpu
