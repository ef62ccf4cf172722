#include "vgpu/api/address_checks.hpp"

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "vgpu/api/call.hpp"

namespace overlap::vgpu::api {
namespace {

void check_allocated(const Placement& place, const PitchedAddress& end) {
  Device& device = *place.stream.context->device;
  MemoryTable& memory = device.runtime().memory();
  std::string flaw;
  if (end.kind == MemoryKind::pageable) {
    if (!memory.is_just_past_allocation(end.address)) return;
    flaw = " uses memory outside any allocation. " + memory.describe_stray(end.address);
  } else if (Allocation* allocation = memory.use(end.address, place.node)) {
    allocation->used_elsewhere |= allocation->device != &device;
    return;
  } else {
    flaw = " uses memory that has been freed.";
  }
  const std::string message = std::string(place.call.name()) + flaw;
  device.runtime().end_with({FaultKind::out_of_bounds, message, host::now(), {place.site}});
}

void check_direction(const Placement& place, const PitchedAddress& end, std::string_view role) {
  if (end.named_side != Side::host || end.kind != MemoryKind::device) return;
  const std::string message = fmt::format(
      "The copy's direction says that its {} is on the host, but it is device memory. CUDA "
      "leaves the result undefined.",
      role);
  place.call.runtime().report_once(
      {FaultKind::wrong_direction, message, host::now(), {place.site}});
}

}  // namespace

void check_addresses(const Placement& place, const Copy& copy) {
  check_allocated(place, copy.from);
  check_allocated(place, copy.to);
  check_direction(place, copy.from, "source");
  check_direction(place, copy.to, "destination");
}

void check_addresses(const Placement& place, const Fill& fill) { check_allocated(place, fill.to); }

}  // namespace overlap::vgpu::api
