#include "analysis/sm_room.hpp"

#include <algorithm>
#include <array>

namespace overlap::analysis {
namespace {

constexpr std::array kResources = {Resource::threads, Resource::registers, Resource::shared_memory,
                                   Resource::block_slots};

SmRange common_to(SmRange a, SmRange b) {
  const int first = std::max(a.first, b.first);
  return {first, std::max(first, std::min(a.last, b.last))};
}

}  // namespace

SmRoom::SmRoom(const Device& device) : device_(&device), bands_{{{0, device.sm_count}, {}}} {}

int SmRoom::fit_in(Resource resource, const Taken& taken, const GridShape& shape) const {
  const BlockUse& use = shape.occupancy.use;
  const auto times = [&](int left, int each) {
    return each > 0 ? std::max(left, 0) / each : device_->blocks_per_sm;
  };
  switch (resource) {
    case Resource::threads: return times(device_->threads_per_sm - taken.threads, use.threads);
    case Resource::registers:
      return times(device_->registers_per_sm - taken.registers, use.registers);
    case Resource::shared_memory: {
      const int split = shape.any_split ? device_->shared_bytes_per_sm : taken.split;
      return times(split - taken.shared_bytes, use.shared_bytes);
    }
    default: return times(device_->blocks_per_sm - taken.blocks, 1);
  }
}

int SmRoom::fit(const Band& band, const GridShape& shape) const {
  int blocks = shape.occupancy.blocks_per_sm;
  if (band.taken.blocks == 0) return blocks;
  const Carveout& carveout = shape.occupancy.carveout;
  if (!shape.any_split && !carveout.accepts(band.taken.split) && band.taken.split != carveout.set) {
    return 0;
  }
  for (const Resource resource : kResources) {
    blocks = std::min(blocks, fit_in(resource, band.taken, shape));
  }
  return blocks;
}

std::uint64_t SmRoom::room_for(const GridShape& shape) const {
  std::uint64_t blocks = 0;
  for (const Band& band : bands_) {
    blocks += common_to(band.sms, shape.sms).size() * fit(band, shape);
  }
  return blocks;
}

Resource SmRoom::scarcest(const GridShape& shape) const {
  const auto room_in = [&](Resource resource) {
    std::uint64_t blocks = 0;
    for (const Band& band : bands_) {
      if (band.taken.blocks == 0) continue;
      blocks += common_to(band.sms, shape.sms).size() * fit_in(resource, band.taken, shape);
    }
    return blocks;
  };
  return *std::min_element(kResources.begin(), kResources.end(),
                           [&](Resource a, Resource b) { return room_in(a) < room_in(b); });
}

void SmRoom::place(const GridShape& shape, std::uint64_t blocks, Placement& placement) {
  std::vector<Placement::Part> rooms;
  for (const Band& band : bands_) {
    const Placement::Part room{common_to(band.sms, shape.sms), fit(band, shape)};
    if (room.sms.size() > 0 && room.blocks_each > 0) rooms.push_back(room);
  }
  const auto room_above = [&](int level) {
    std::uint64_t total = 0;
    for (const auto& room : rooms) total += room.sms.size() * std::max(0, room.blocks_each - level);
    return total;
  };
  // Fill the SMs until each has room for `level` more, then hand out the rest one to an SM.
  int level = room_above(0) <= blocks ? 0 : shape.occupancy.blocks_per_sm;
  while (level > 1 && room_above(level - 1) <= blocks) --level;
  int rest = level == 0 ? 0 : static_cast<int>(blocks - room_above(level));
  for (const auto& room : rooms) {
    if (room.blocks_each < level) continue;
    const int border = room.sms.first + std::min(rest, room.sms.size());
    rest -= border - room.sms.first;
    const int each = room.blocks_each - level;
    for (const Placement::Part& part : {Placement::Part{{room.sms.first, border}, each + 1},
                                        Placement::Part{{border, room.sms.last}, each}}) {
      if (part.sms.size() == 0 || part.blocks_each == 0) continue;
      change(shape, part.sms, part.blocks_each);
      placement.parts.push_back(part);
      placement.blocks += part.sms.size() * part.blocks_each;
    }
  }
}

void SmRoom::release(const GridShape& shape, const Placement& placement) {
  for (const auto& part : placement.parts) change(shape, part.sms, -part.blocks_each);
}

void SmRoom::split_at(int sm) {
  const auto band = std::find_if(bands_.begin(), bands_.end(),
                                 [&](const Band& each) { return sm < each.sms.last; });
  if (band == bands_.end() || band->sms.first == sm) return;
  const Band front{{band->sms.first, sm}, band->taken};
  band->sms.first = sm;
  bands_.insert(band, front);
}

void SmRoom::change(const GridShape& shape, SmRange sms, int blocks_each) {
  split_at(sms.first);
  split_at(sms.last);
  const BlockUse& use = shape.occupancy.use;
  std::size_t kept = 0;
  for (Band band : bands_) {
    if (sms.first <= band.sms.first && band.sms.last <= sms.last) {
      Taken& taken = band.taken;
      if (taken.blocks == 0) taken.split = shape.occupancy.carveout.set;
      taken.threads += blocks_each * use.threads;
      taken.registers += blocks_each * use.registers;
      taken.shared_bytes += blocks_each * use.shared_bytes;
      taken.blocks += blocks_each;
      if (taken.blocks == 0) taken = {};
    }
    if (kept > 0 && bands_[kept - 1].taken == band.taken) {
      bands_[kept - 1].sms.last = band.sms.last;
    } else {
      bands_[kept++] = band;
    }
  }
  bands_.resize(kept);
}

}  // namespace overlap::analysis
