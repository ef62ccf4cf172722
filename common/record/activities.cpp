#include "record/activities.hpp"

#include <cstdlib>

#include "record/activity_reader.hpp"
#include "record/cupti_error.hpp"
#include "record/recorder.hpp"

namespace overlap::record {
namespace {

/// CUPTI hands a buffer back only once all its work has ended, so small ones lose less to SIGKILL.
constexpr std::size_t kBufferBytes = std::size_t{128} * 1024;

void count_dropped() {
  std::size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  recorder().recording.report_dropped(dropped);
}

void lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *bytes = kBufferBytes;
  *most_records = 0;
}

void read_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t used) {
  guarded([&] {
    static std::mutex mutex;
    static auto* const reader = new ActivityReader(recorder().recording);
    const std::lock_guard lock(mutex);
    CUpti_Activity* record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
      reader->read(*record);
    }
  });
  std::free(buffer);
}

}  // namespace

void record_activities() {
  const auto clock = [] { return static_cast<std::uint64_t>(now()); };
  require_cupti(cuptiActivityRegisterTimestampCallback(clock), "take the host's clock");
  require_cupti(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer), "take its buffers");
  // Not CUPTI_ACTIVITY_KIND_KERNEL, which runs kernels one at a time.
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_OVERHEAD,
        CUPTI_ACTIVITY_KIND_MARKER}) {
    require_cupti(cuptiActivityEnable(kind), "trace the device's work");
  }
}

void flush_activities(bool ending) {
  guarded([&] {
    cuptiActivityFlushAll(ending ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    count_dropped();
    recorder().recording.settle(ending);
  });
}

}  // namespace overlap::record
