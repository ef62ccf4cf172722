#include "vgpu/api/paging.hpp"

#include <algorithm>
#include <memory>

#include "vgpu/api/runtime.hpp"
#include "vgpu/api/transfer.hpp"

namespace overlap::vgpu::api {
namespace {

/// Null unless it is managed memory that moves on demand.
std::shared_ptr<paging::ManagedPages> pages_at(const Device& device, const PitchedAddress& place) {
  if (place.kind != MemoryKind::managed) return nullptr;
  const Allocation* allocation = device.runtime().memory().find(place.address);
  return allocation != nullptr ? allocation->pages : nullptr;
}

}  // namespace

Nanoseconds fault_in_for_host(Runtime& runtime, ByteRange range, bool writes) {
  const Allocation* allocation = runtime.memory().find(range.address);
  if (allocation == nullptr || !allocation->pages) return host::now();
  const Profile& profile = allocation->device->profile();
  paging::FaultHandler thread{profile.latency.page_fault, profile.link.download};
  Index site = kNone;
  const auto record = [&](PageFault fault) {
    if (site == kNone) site = runtime.sites().capture();
    fault.thread = host::this_thread();
    fault.site = site;
    fault.allocated_at = allocation->site;
    runtime.journal().add(fault);
  };
  return allocation->pages->use(range, {paging::kHost, writes}, host::now(), thread, record)
      .ready_at;
}

std::uint64_t start_prefetch(Device& device, const Prefetch& prefetch) {
  const LinkRates& link = device.profile().link;
  return prefetch.pages->prefetch(prefetch.range, prefetch.to, device.scheduler().now(),
                                  prefetch.to == paging::kHost ? link.download : link.upload);
}

void move_pages_with(Task& task, Device& device, const Copy& copy) {
  const auto source = pages_at(device, copy.from);
  const auto target = pages_at(device, copy.to);
  if (!source && !target) return;
  task.move_pages = [&device, source, target, copy] {
    const paging::Processor gpu = paging::gpu_numbered(device.number());
    const bool ends_on_host =
        target && copy.from.named_side == Side::device && copy.to.named_side == Side::host;
    const std::uint64_t fetched =
        source ? source->bytes_away_from(span_of(copy.from, copy.extent), gpu) : 0;
    if (target)
      target->overwrite(span_of(copy.to, copy.extent), ends_on_host ? paging::kHost : gpu);
    return ends_on_host ? copy.extent.bytes() : std::min(fetched, copy.extent.bytes());
  };
}

void move_pages_with(Task& task, Device& device, const Fill& fill) {
  const auto target = pages_at(device, fill.to);
  if (!target) return;
  task.move_pages = [target, range = span_of(fill.to, fill.extent), number = device.number()] {
    target->overwrite(range, paging::gpu_numbered(number));
    return std::uint64_t{0};
  };
}

}  // namespace overlap::vgpu::api
