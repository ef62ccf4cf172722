#include "vgpu/scheduler/sm_pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace overlap::vgpu {
namespace {

constexpr int kWarpSchedulers = 4;

double busiest_pipe_cycles(const SmRates& rates, const ptx::Work& work) {
  return std::max({work.instructions / rates.issue_slots, work.fp32 / rates.fp32,
                   work.fp64 / rates.fp64, work.integer / rates.integer,
                   work.special / rates.special, work.memory / rates.memory});
}

}  // namespace

SmDemand sm_demand(const Profile& profile, const ptx::Work& work, int warps) {
  const double issue_ns = busiest_pipe_cycles(profile.sm, work) / profile.sm.cycles_per_ns;
  // A warp stays with one scheduler, so a small block cannot use them all.
  const double own_issue_ns = issue_ns * kWarpSchedulers / std::min(warps, kWarpSchedulers);
  const double chain_ns = work.chain_cycles / profile.sm.cycles_per_ns +
                          static_cast<double>(work.chain_loads) * profile.memory.load_latency;
  const double port_ns = work.device_bytes / profile.memory.sm_bytes_per_ns;
  const double alone_ns = std::max({own_issue_ns, chain_ns, port_ns, 1.0});
  return {alone_ns, issue_ns / alone_ns, port_ns / alone_ns};
}

SmPipeline::SmPipeline(Agenda& agenda)
    : agenda_(agenda), alarm_(agenda, [this] { finish_due(); }) {}

void SmPipeline::execute(const SmDemand& demand, std::uint64_t seniority, Action on_done) {
  catch_up();
  const auto junior = std::find_if(jobs_.begin(), jobs_.end(),
                                   [&](const Job& job) { return job.seniority > seniority; });
  jobs_.insert(junior, {demand, seniority, demand.alone_ns, 0, std::move(on_done)});
  plan();
}

void SmPipeline::set_paused(bool paused) {
  catch_up();
  paused_ = paused;
  plan();
}

void SmPipeline::catch_up() {
  const Nanoseconds elapsed = agenda_.now() - updated_;
  updated_ = agenda_.now();
  if (elapsed == 0 || paused_) return;
  for (auto& job : jobs_) job.left_ns -= elapsed * job.speed;
}

void SmPipeline::plan() {
  if (paused_ || jobs_.empty()) return alarm_.cancel();
  double port_load = 0;
  for (const auto& job : jobs_) port_load += job.demand.port_share;
  double free_slots = 1;
  double soonest = std::numeric_limits<double>::max();
  for (auto& job : jobs_) {
    const auto& demand = job.demand;
    job.speed = demand.port_share > 0 && port_load > 1 ? 1 / port_load : 1;
    if (job.speed * demand.issue_share > free_slots) job.speed = free_slots / demand.issue_share;
    free_slots = std::max(0.0, free_slots - job.speed * demand.issue_share);
    if (job.left_ns < soonest * job.speed) soonest = job.left_ns / job.speed;
  }
  alarm_.set(agenda_.now() + static_cast<Nanoseconds>(std::ceil(std::max(soonest, 0.0))));
}

void SmPipeline::finish_due() {
  catch_up();
  const auto first = std::min_element(
      jobs_.begin(), jobs_.end(), [](const Job& a, const Job& b) { return a.left_ns < b.left_ns; });
  const Action on_done = std::move(first->on_done);
  jobs_.erase(first);
  plan();
  on_done();
}

}  // namespace overlap::vgpu
