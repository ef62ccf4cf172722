#pragma once

#include <cstdint>
#include <vector>

#include "trace/occupancy.hpp"

namespace overlap::analysis {

/// The SMs from `first` up to `last`.
struct SmRange {
  int first = 0;
  int last = 0;

  int size() const { return last - first; }
};

/// The blocks of one launch, and where they may go.
struct GridShape {
  Occupancy occupancy;
  SmRange sms;
  bool any_split = false;  ///< Pretend that the L1/shared split never matters.

  /// How many run at once on an idle GPU.
  std::uint64_t wave() const { return std::uint64_t{1} * occupancy.blocks_per_sm * sms.size(); }
};

/// Blocks that were placed together.
struct Placement {
  struct Part {
    SmRange sms;
    int blocks_each = 0;
  };
  std::vector<Part> parts;
  std::uint64_t blocks = 0;
};

/// What is taken on each SM. Neighbours in the same state are held as one, so that the cost of a
/// step follows the number of running kernels, not of SMs or blocks.
class SmRoom {
 public:
  explicit SmRoom(const Device& device);

  std::uint64_t room_for(const GridShape& shape) const;
  /// What there is least room in, for such blocks.
  Resource scarcest(const GridShape& shape) const;
  /// Adds up to `blocks` to the placement, on the emptiest SMs first.
  void place(const GridShape& shape, std::uint64_t blocks, Placement& placement);
  void release(const GridShape& shape, const Placement& placement);

 private:
  struct Taken {
    int threads = 0;
    int registers = 0;
    int shared_bytes = 0;
    int blocks = 0;
    int split = 0;

    bool operator==(const Taken&) const = default;
  };
  struct Band {
    SmRange sms;
    Taken taken;
  };

  int fit_in(Resource resource, const Taken& taken, const GridShape& shape) const;
  int fit(const Band& band, const GridShape& shape) const;
  void split_at(int sm);
  void change(const GridShape& shape, SmRange sms, int blocks_each);

  const Device* device_;
  std::vector<Band> bands_;
};

}  // namespace overlap::analysis
