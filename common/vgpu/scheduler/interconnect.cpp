#include "vgpu/scheduler/interconnect.hpp"

#include <algorithm>

namespace overlap::vgpu {

Interconnect::Interconnect(Agenda& agenda, const Profile& profile)
    : link_(profile.link),
      memory_(agenda, profile.memory.bytes_per_ns),
      atomics_(agenda, profile.memory.atomics_per_ns),
      up_(agenda, link_.upload),
      down_(agenda, link_.download) {}

void Interconnect::upload(double bytes, int weight, Action on_done) {
  cross(up_, bytes, weight, std::move(on_done));
}

void Interconnect::download(double bytes, int weight, Action on_done) {
  cross(down_, bytes, weight, std::move(on_done));
}

void Interconnect::cross(SharedPipe& direction, double bytes, int weight, Action on_done) {
  direction.draw(bytes, weight, [this, on_done = std::move(on_done)] {
    share_link();
    on_done();
  });
  share_link();
}

void Interconnect::share_link() {
  const double two_way_share = std::min(1.0, link_.both_ways / (link_.upload + link_.download));
  const double share = up_.is_busy() && down_.is_busy() ? two_way_share : 1.0;
  up_.set_rate(link_.upload * share);
  down_.set_rate(link_.download * share);
}

}  // namespace overlap::vgpu
