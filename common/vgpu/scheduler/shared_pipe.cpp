#include "vgpu/scheduler/shared_pipe.hpp"

#include <algorithm>
#include <cmath>

namespace overlap::vgpu {
namespace {

constexpr auto kEndsLater = [](const auto& a, const auto& b) {
  return a.ends_at != b.ends_at ? a.ends_at > b.ends_at : a.serial > b.serial;
};

}  // namespace

SharedPipe::SharedPipe(Agenda& agenda, double units_per_ns)
    : agenda_(agenda), alarm_(agenda, [this] { finish_first(); }), rate_(units_per_ns) {}

void SharedPipe::draw(double units, int weight, Action on_done) {
  catch_up();
  flows_.push_back({served_ + units / weight, serial_++, weight, std::move(on_done)});
  std::push_heap(flows_.begin(), flows_.end(), kEndsLater);
  total_weight_ += weight;
  plan();
}

void SharedPipe::set_rate(double units_per_ns) {
  if (units_per_ns == rate_) return;
  catch_up();
  rate_ = units_per_ns;
  plan();
}

void SharedPipe::catch_up() {
  served_ = is_busy() ? served_ + (agenda_.now() - updated_) * rate_ / total_weight_ : 0;
  updated_ = agenda_.now();
}

void SharedPipe::plan() {
  if (!is_busy()) return;
  const double left = (flows_.front().ends_at - served_) * total_weight_ / rate_;
  alarm_.set(agenda_.now() + std::llround(left));
}

void SharedPipe::finish_first() {
  catch_up();
  std::pop_heap(flows_.begin(), flows_.end(), kEndsLater);
  const Flow flow = std::move(flows_.back());
  flows_.pop_back();
  total_weight_ -= flow.weight;
  plan();
  flow.on_done();
}

}  // namespace overlap::vgpu
