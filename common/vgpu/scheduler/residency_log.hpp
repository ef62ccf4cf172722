#pragma once

#include <vector>

#include "trace/trace.hpp"

namespace overlap::vgpu {

/// Where one kernel's blocks are and have been, in a few records for each SM.
class ResidencyLog {
 public:
  explicit ResidencyLog(int sm_count) : sms_(sm_count) {}

  void arrive(int sm, Nanoseconds now);
  void leave(int sm, Nanoseconds now);
  int blocks_on(int sm) const { return sms_[sm].blocks; }
  std::vector<Residency> take_records() { return std::move(records_); }

 private:
  struct OnSm {
    std::uint8_t blocks = 0;
    std::uint8_t records = 0;
    std::uint16_t last_record = 0;
  };

  std::vector<OnSm> sms_;
  std::vector<Residency> records_;
};

}  // namespace overlap::vgpu
