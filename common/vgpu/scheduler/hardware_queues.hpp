#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "vgpu/scheduler/task.hpp"

namespace overlap::vgpu {

/// The queues through which streams reach the device. A task that is not ready holds up all that
/// is behind it, whatever their stream.
class HardwareQueues {
 public:
  explicit HardwareQueues(const Device& device);

  /// Puts a task at the back of its queue, which it returns; kNone if the task needs no queue.
  Index join(TaskId id, const Task& task);
  std::optional<TaskId> head(Index queue) const;
  void pop(Index queue) { queues_[queue].pop_front(); }

 private:
  struct Bank {
    Index first_queue = 0;
    std::map<Index, Index> lane_of_stream;
  };

  Bank& bank_of(PartitionId partition);

  Index lanes_;
  bool one_copy_engine_;
  std::map<PartitionId, Bank> banks_;
  std::deque<std::deque<TaskId>> queues_;
};

}  // namespace overlap::vgpu
