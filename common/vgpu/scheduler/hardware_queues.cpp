#include "vgpu/scheduler/hardware_queues.hpp"

namespace overlap::vgpu {

HardwareQueues::HardwareQueues(const Device& device)
    : lanes_(device.hardware_queues), one_copy_engine_(device.copy_engines == 1) {}

HardwareQueues::Bank& HardwareQueues::bank_of(PartitionId partition) {
  const auto [bank, is_new] = banks_.try_emplace(partition);
  if (is_new) {
    bank->second.first_queue = queues_.size();
    queues_.resize(queues_.size() + 3 * lanes_);
  }
  return bank->second;
}

Index HardwareQueues::join(TaskId id, const Task& task) {
  if (task.in_graph || task.kind == TaskKind::marker || task.kind == TaskKind::host_function) {
    return kNone;
  }
  auto& bank = bank_of(task.partition);
  Index lane = bank.lane_of_stream.try_emplace(task.stream, bank.lane_of_stream.size() % lanes_)
                   .first->second;
  if (crosses_link(task.kind)) {
    lane = one_copy_engine_ ? lanes_ : lane + lanes_ * (task.kind == TaskKind::upload ? 1 : 2);
  }
  queues_[bank.first_queue + lane].push_back(id);
  return bank.first_queue + lane;
}

std::optional<TaskId> HardwareQueues::head(Index queue) const {
  if (queues_[queue].empty()) return std::nullopt;
  return queues_[queue].front();
}

}  // namespace overlap::vgpu
