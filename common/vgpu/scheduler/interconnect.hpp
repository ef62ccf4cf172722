#pragma once

#include "vgpu/scheduler/profile.hpp"
#include "vgpu/scheduler/shared_pipe.hpp"

namespace overlap::vgpu {

/// The bandwidth that all kernels and copies share: device memory's, and the link's to the host.
class Interconnect {
 public:
  Interconnect(Agenda& agenda, const Profile& profile);

  SharedPipe& memory() { return memory_; }
  /// Atomic operations that queue at one address.
  SharedPipe& atomics() { return atomics_; }
  void upload(double bytes, int weight, Action on_done);
  void download(double bytes, int weight, Action on_done);

 private:
  void cross(SharedPipe& direction, double bytes, int weight, Action on_done);
  void share_link();

  LinkRates link_;
  SharedPipe memory_;
  SharedPipe atomics_;
  SharedPipe up_;
  SharedPipe down_;
};

}  // namespace overlap::vgpu
