#include "vgpu/scheduler/block_placer.hpp"

#include <algorithm>

namespace overlap::vgpu {

BlockPlacer::BlockPlacer(const Device& device, Place place)
    : device_(device), place_(std::move(place)), sms_(device.sm_count) {}

void BlockPlacer::enqueue(KernelRun& kernel) {
  const auto less_urgent = std::find_if(queue_.begin(), queue_.end(), [&](const KernelRun* other) {
    return other->task.priority > kernel.task.priority;
  });
  queue_.insert(less_urgent, &kernel);
  for (int sm = 0; sm < device_.sm_count; ++sm) mark_changed(sm);
}

void BlockPlacer::release(const KernelRun& kernel, int sm) {
  auto& state = sms_[sm];
  const auto& use = kernel.occupancy.use;
  state.used.threads -= use.threads;
  state.used.registers -= use.registers;
  state.used.shared_bytes -= use.shared_bytes;
  --state.blocks;
  mark_changed(sm);
}

void BlockPlacer::mark_changed(int sm) {
  if (!sms_[sm].changed) changed_.push_back(sm);
  sms_[sm].changed = true;
}

void BlockPlacer::place_blocks() {
  open_.swap(changed_);
  changed_.clear();
  for (const int sm : open_) sms_[sm].changed = false;
  for (std::size_t i = 0; i < queue_.size() && !open_.empty();) {
    auto& kernel = *queue_[i];
    fill(kernel);
    if (kernel.is_placed()) {
      // Its claim has gone, also on SMs where it had no room.
      queue_.erase(queue_.begin() + i);
      if (queue_.empty()) return;
      open_.resize(device_.sm_count);
      for (int sm = 0; sm < device_.sm_count; ++sm) open_[sm] = sm;
      i = 0;
    } else {
      std::erase_if(open_, [&](int sm) { return kernel.sms[sm]; });
      ++i;
    }
  }
}

int BlockPlacer::room_for(const KernelRun& kernel, int sm) const {
  const auto& state = sms_[sm];
  const auto& occupancy = kernel.occupancy;
  const int split = state.blocks == 0 ? occupancy.carveout.set : state.split;
  if (!occupancy.carveout.accepts(split)) return 0;
  int room = std::min(device_.blocks_per_sm - state.blocks,
                      occupancy.most_blocks_per_sm - kernel.residency.blocks_on(sm));
  const auto limit = [&room](int free, int each) {
    if (room * each > free) room = free / each;
  };
  limit(device_.threads_per_sm - state.used.threads, occupancy.use.threads);
  limit(device_.registers_per_sm - state.used.registers, occupancy.use.registers);
  limit(split - state.used.shared_bytes, occupancy.use.shared_bytes);
  return room;
}

// Each block goes to the SM that could hold the most further blocks of this kernel.
void BlockPlacer::fill(KernelRun& kernel) {
  candidates_.clear();
  for (const int sm : open_) {
    const int room = kernel.sms[sm] ? room_for(kernel, sm) : 0;
    if (room > 0) candidates_.emplace_back(room, -sm);
  }
  std::make_heap(candidates_.begin(), candidates_.end());
  while (!candidates_.empty() && !kernel.is_placed()) {
    std::pop_heap(candidates_.begin(), candidates_.end());
    auto& best = candidates_.back();
    place_one(kernel, -best.second);
    if (--best.first == 0) {
      candidates_.pop_back();
    } else {
      std::push_heap(candidates_.begin(), candidates_.end());
    }
  }
}

void BlockPlacer::place_one(KernelRun& kernel, int sm) {
  auto& state = sms_[sm];
  const auto& use = kernel.occupancy.use;
  if (state.blocks++ == 0) state.split = kernel.occupancy.carveout.set;
  state.used.threads += use.threads;
  state.used.registers += use.registers;
  state.used.shared_bytes += use.shared_bytes;
  place_(kernel, kernel.placed++, sm);
}

}  // namespace overlap::vgpu
