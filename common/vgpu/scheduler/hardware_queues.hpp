#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "vgpu/scheduler/profile.hpp"
#include "vgpu/scheduler/task.hpp"

namespace overlap::vgpu {

/// The queues through which streams reach the device. A task that is not ready holds up all that
/// is behind it, whatever their stream.
///
/// Kernels, uploads and downloads each have a pool of queues. A stream keeps its queue in a pool
/// until another stream takes it over.
class HardwareQueues {
 public:
  explicit HardwareQueues(const Profile& profile)
      : device_(profile.device), copy_queues_(profile.copy_queues) {}

  /// Gives each pool this many queues. Only before the first task.
  void resize_pools(int queues) { copy_queues_ = device_.hardware_queues = queues; }

  /// Puts a task at the back of its queue, which it returns; kNone if the task needs no queue.
  /// `depth` is the length of the chain of unfinished tasks that ends in this one.
  Index join(TaskId id, const Task& task, int depth);
  std::optional<TaskId> head(Index queue) const;
  void pop(Index queue) { queues_[queue].tasks.pop_front(); }
  void task_ended(Index queue);

 private:
  enum class Pool : std::uint8_t { compute, upload, download };

  struct Queue {
    std::deque<TaskId> tasks;  ///< Those that have yet to leave for their engine.
    Index stream = kNone;
    TaskId last_task = 0;
    int unfinished = 0;
    int depth = 0;  ///< Of its deepest task since it was last idle.
  };

  Pool pool_for(const Task& task) const;
  Index size_of(Pool pool) const;
  Index choose(const Task& task, Pool pool);

  Device device_;
  Index copy_queues_;
  std::map<std::pair<PartitionId, Pool>, Index> first_of_pool_;
  std::deque<Queue> queues_;
  std::vector<Pool> last_pool_of_stream_;
};

}  // namespace overlap::vgpu
