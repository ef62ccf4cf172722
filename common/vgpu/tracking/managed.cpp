#include "vgpu/tracking/managed.hpp"

#include <algorithm>

namespace overlap::vgpu {

void ManagedRule::attach(std::uint64_t allocation, const Attached& attached) {
  std::vector<Attached>& history = attachments_[allocation];
  if (attached.node == kNone) history.clear();
  history.push_back(attached);
}

bool ManagedRule::is_finished(Node node, const Moment& moment) const {
  return node == kNone || ordering_.reaches(ordering_.moment(node).point, moment);
}

std::vector<Attached> ManagedRule::in_force(std::uint64_t allocation, const Moment& moment) const {
  std::vector<Attached> possible;
  if (const auto found = attachments_.find(allocation); found != attachments_.end()) {
    for (auto attached = found->second.rbegin(); attached != found->second.rend(); ++attached) {
      possible.push_back(*attached);
      if (is_finished(attached->node, moment)) return possible;
    }
  }
  possible.emplace_back();
  return possible;
}

const IssuedOperation* ManagedRule::running_in(Index stream, const Party& host,
                                               const Moment& moment) const {
  // A host function holds back the operations that follow it.
  const auto may_have_started = [&](const IssuedOperation* operation) {
    return !host.operation || !ordering_.happens_before(host.operation->node, operation->node);
  };
  const IssuedOperation* latest = nullptr;
  for (const auto& [chain, operations] : active_by_chain_) {
    const auto held = std::partition_point(operations.begin(), operations.end(), may_have_started);
    if (held == operations.begin()) continue;
    const IssuedOperation* last = *std::prev(held);
    if (stream != kNone && ordering_.stream_of(last->node) != stream) continue;
    if (!is_finished(last->node, moment) && (!latest || last->node > latest->node)) latest = last;
  }
  return latest;
}

void ManagedRule::begin(const IssuedOperation& operation) {
  const Moment& moment = ordering_.moment(operation.node);
  active_by_chain_[moment.point.chain].push_back(&operation);
  // Another thread's touch came first on this run, but on the next it may not.
  for (const Index stream : {kNone, ordering_.stream_of(operation.node)}) {
    for (const auto& [chain, touch] : last_touches_[stream]) {
      if (ordering_.reaches(touch.point, moment)) continue;
      faults_.managed_access(touch.host, operation, touch.exposure, touch.attached_at, touch.time);
    }
  }
}

void ManagedRule::touch(std::uint64_t allocation, const Party& host, const Moment& moment,
                        Nanoseconds time) {
  const Point point = host.operation ? ordering_.moment(host.operation->node).point : moment.point;
  const std::vector<Attached> possible = in_force(allocation, moment);
  for (const Attached& attached : possible) {
    if (attached.attachment == Attachment::host) continue;
    const bool is_global = attached.attachment == Attachment::global;
    const Index stream = is_global ? kNone : ordering_.stream_of(attached.node);
    Exposure exposure = is_global ? Exposure::unattached : Exposure::same_stream;
    if (attached.by == AttachedBy::destroyed_stream) exposure = Exposure::stream_destroyed;
    last_touches_[stream][point.chain] = {host, point, time, exposure, attached.site};
    if (const IssuedOperation* operation = running_in(stream, host, moment)) {
      const Attached& latest = possible.front();
      const bool is_pending = &attached != &latest && latest.by == AttachedBy::request;
      faults_.managed_access(host, *operation, is_pending ? Exposure::attach_pending : exposure,
                             is_pending ? latest.site : attached.site, time);
    }
  }
}

const Attached* ManagedRule::barring(std::uint64_t allocation, Index stream, Node node) const {
  const auto found = attachments_.find(allocation);
  if (found == attachments_.end()) return nullptr;
  const auto latest = std::find_if(
      found->second.rbegin(), found->second.rend(),
      [&](const Attached& attached) { return attached.node == kNone || attached.node < node; });
  if (latest == found->second.rend() || latest->attachment == Attachment::global) return nullptr;
  const bool is_own =
      latest->attachment == Attachment::stream && ordering_.stream_of(latest->node) == stream;
  return is_own ? nullptr : &*latest;
}

void ManagedRule::begin_transfer(std::uint64_t allocation, const IssuedOperation& transfer) {
  if (!barring(allocation, ordering_.stream_of(transfer.node), transfer.node)) begin(transfer);
}

bool ManagedRule::admit(std::uint64_t allocation, const Party& user, Index stream,
                        Nanoseconds time) {
  const Attached* elsewhere = barring(allocation, stream, user.operation->node);
  if (elsewhere) faults_.broken_attachment(user, *elsewhere, time);
  return elsewhere == nullptr;
}

}  // namespace overlap::vgpu
