#pragma once

#include <vector>

#include "analysis/run.hpp"
#include "analysis/sm_room.hpp"

namespace overlap::analysis {

/// The most kernels that a GPU runs at once.
inline constexpr int kResidentGrids = 128;

/// An operation that was ready, and found the device taken.
struct Obstacle {
  Cause cause = Cause::no_room;
  Node held = kNone;
  Node holder = kNone;
  Nanoseconds delay = 0;
  /// For no-room, what ran out. Nothing did, if it queued behind the holder.
  std::optional<Resource> scarce;
  std::uint64_t room = 0;  ///< For how many of its blocks. If for any, and nothing ran out, there
                           ///< were too many kernels.
};

/// What each operation asks of the device, with the effect of its neighbours taken out.
struct Workload {
  explicit Workload(const Run& run);

  const GridShape& shape_of(Node node) const { return shapes[shape_index[node]]; }
  /// How long the operation would take on an idle device.
  double alone(const Run& run, Node node) const;

  std::vector<GridShape> shapes;
  std::vector<Index> shape_index;  ///< By node.
  /// By node, in nanoseconds: a kernel's time for one wave of blocks, and any other's whole time.
  std::vector<double> time;
  std::vector<Obstacle> obstacles;

  double busy = 0;  ///< The time in which any operation ran.
  double kernels_busy = 0;
  double copies_busy = 0;
  double room_used = 0;  ///< The time in which kernels ran, weighted by how full the SMs were.
};

/// The least time that the launch's arithmetic or its traffic takes; 0 on a real GPU.
double demand_of(const Launch& launch, const GridShape& shape);

/// How many waves of blocks the launch takes on an idle GPU.
std::uint64_t waves_of(const Launch& launch, const GridShape& shape);

}  // namespace overlap::analysis
