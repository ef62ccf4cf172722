#include "vgpu/scheduler/residency_log.hpp"

#include <algorithm>

namespace overlap::vgpu {
namespace {

constexpr int kMostRecordsPerSm = 4;
/// A shorter absence is only the change from one block to the next.
constexpr Nanoseconds kShortestAbsence = 5'000;

}  // namespace

void ResidencyLog::arrive(int sm, Nanoseconds now) {
  auto& here = sms_[sm];
  const bool was_absent =
      here.records == 0 ||
      (here.blocks == 0 && now - records_[here.last_record].end >= kShortestAbsence);
  if (was_absent && here.records < kMostRecordsPerSm) {
    ++here.records;
    here.last_record = records_.size();
    records_.push_back({.sm = sm, .start = now});
  }
  auto& record = records_[here.last_record];
  record.blocks = std::max<int>(record.blocks, ++here.blocks);
}

void ResidencyLog::leave(int sm, Nanoseconds now) {
  auto& here = sms_[sm];
  --here.blocks;
  records_[here.last_record].end = now;
}

}  // namespace overlap::vgpu
