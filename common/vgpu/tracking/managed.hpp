#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ordering/ordering.hpp"
#include "vgpu/tracking/faults.hpp"

namespace overlap::vgpu {

/// The rule of devices without concurrent managed access. The host must keep off managed memory
/// while a stream that may use it is active: while it runs a kernel, or a copy or set that reaches
/// managed memory from the device. Other streams must keep off it at all times.
class ManagedRule {
 public:
  ManagedRule(const Ordering& ordering, Faults& faults) : ordering_(ordering), faults_(faults) {}

  /// An allocation is known by its first address.
  void attach(std::uint64_t allocation, const Attached& attached);
  void remove(std::uint64_t allocation) { attachments_.erase(allocation); }

  /// The operation makes its stream active. It must outlive this object.
  void begin(const IssuedOperation& operation);
  /// A copy or set does so only if the device may use the allocation. Otherwise the host does.
  void begin_transfer(std::uint64_t allocation, const IssuedOperation& transfer);
  void touch(std::uint64_t allocation, const Party& host, const Moment& moment, Nanoseconds time);
  /// Whether the device may use the allocation in that stream. If not, that is reported.
  bool admit(std::uint64_t allocation, const Party& user, Index stream, Nanoseconds time);

 private:
  struct HostTouch {
    Party host;
    Point point;
    Nanoseconds time = 0;
    Exposure exposure = Exposure::unattached;
    Index attached_at = kNone;
  };

  bool is_finished(Node node, const Moment& moment) const;
  /// An attachment is in doubt until the host knows that it took effect, so there may be several.
  std::vector<Attached> in_force(std::uint64_t allocation, const Moment& moment) const;
  /// The attachment that keeps a stream's node off the allocation, if any. kNone is the next node.
  const Attached* barring(std::uint64_t allocation, Index stream, Node node) const;
  const IssuedOperation* running_in(Index stream, const Party& host, const Moment& moment) const;

  const Ordering& ordering_;
  Faults& faults_;
  std::map<std::uint64_t, std::vector<Attached>> attachments_;
  std::map<Index, std::vector<const IssuedOperation*>> active_by_chain_;
  /// Each thread's last touch, by the stream that it kept out (kNone for all) and then its chain.
  std::map<Index, std::map<Index, HostTouch>> last_touches_;
};

}  // namespace overlap::vgpu
