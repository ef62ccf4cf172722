#include "vgpu/api/transfer.hpp"

#include <cstring>

#include "vgpu/api/call.hpp"
#include "vgpu/api/capture.hpp"

namespace overlap::vgpu::api {
namespace {

bool on_host(MemoryKind kind) { return kind == MemoryKind::pageable || kind == MemoryKind::pinned; }

bool is_empty(const Extent& extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

void check_pitches(const PitchedAddress& place, const Extent& extent, cudaError_t too_narrow) {
  constexpr std::size_t kAddressSpace = std::size_t{1} << 56;
  require(extent.width < kAddressSpace);
  if (extent.height > 1 || place.row_pitch != 0) {
    require(place.row_pitch >= extent.width,
            extent.height > 1 ? too_narrow : cudaErrorInvalidValue);
    require(extent.height <= kAddressSpace / place.row_pitch);
  }
  if (extent.depth > 1) {
    require(place.slice_pitch >= std::max(place.row_pitch * extent.height, extent.width),
            too_narrow);
    require(extent.depth <= kAddressSpace / place.slice_pitch);
  }
}

PitchedAddress located(MemoryTable& memory, PitchedAddress place, const Extent& extent,
                       cudaError_t too_narrow) {
  check_pitches(place, extent, too_narrow);
  require(place.address != 0, cudaErrorInvalidValue, "A pointer argument is null.");
  require(!memory.was_freed(place.address), cudaErrorInvalidValue, "That memory has been freed.");
  const ByteRange span = span_of(place, extent);
  if (const Allocation* allocation = memory.find(place.address)) {
    require(span.bytes <= allocation->end() - place.address, cudaErrorInvalidValue,
            "It runs past the end of an allocation.");
    place.kind = allocation->kind;
    if (place.kind == MemoryKind::device) place.device = allocation->device->number();
  }
  return place;
}

PitchedAddress corner_of(const cudaPitchedPtr& box, const cudaPos& position) {
  const std::size_t slice = box.pitch * box.ysize;
  return {address_of(box.ptr) + position.z * slice + position.y * box.pitch + position.x, box.pitch,
          slice};
}

/// A pitch or a height of zero sets no bound.
void check_within(const cudaPitchedPtr& box, const cudaPos& position, const Extent& extent) {
  if (is_empty(extent)) return;
  require(box.pitch == 0 || position.x + extent.width <= box.pitch);
  require(box.ysize == 0 || position.y + extent.height <= box.ysize);
}

char* row_at(const PitchedAddress& place, std::size_t y, std::size_t z) {
  return pointer_to(place.address + z * place.slice_pitch + y * place.row_pitch);
}

template <class Action>
void for_each_row(const Extent& extent, Action action) {
  for (std::size_t z = 0; z < extent.depth; ++z) {
    for (std::size_t y = 0; y < extent.height; ++y) action(y, z);
  }
}

void copy_rows(const PitchedAddress& to, const PitchedAddress& from, const Extent& extent) {
  for_each_row(extent, [&](std::size_t y, std::size_t z) {
    std::memmove(row_at(to, y, z), row_at(from, y, z), extent.width);
  });
}

void fill_row(char* row, const Fill& fill) {
  if (fill.value_bytes == 1) {
    std::memset(row, static_cast<int>(fill.value), fill.extent.width);
    return;
  }
  for (std::size_t x = 0; x < fill.extent.width; x += fill.value_bytes) {
    std::memcpy(row + x, &fill.value, fill.value_bytes);
  }
}

void note_box(Footprint& footprint, Touch touch, const PitchedAddress& place,
              const Extent& extent) {
  for (std::size_t z = 0; z < extent.depth; ++z) {
    footprint.add(touch, kNone, address_of(row_at(place, 0, z)), extent.width,
                  static_cast<std::int64_t>(place.row_pitch), extent.height);
  }
}

/// Whether CUDA promises that the copy is complete when the call returns.
bool complete_on_return(const Copy& copy, Blocking blocking) {
  if (on_host(copy.from.kind) && on_host(copy.to.kind)) return true;
  if (blocking == Blocking::no) return false;
  return copy.to.kind != MemoryKind::device ||
         (copy.from.kind != MemoryKind::device && copy.from.kind != MemoryKind::pageable);
}

/// For a side of a copy that the call is done with when it returns.
void note_if_ordinary(Touch touch, const PitchedAddress& place, const Extent& extent) {
  const ByteRange span = span_of(place, extent);
  // Other threads may be using what lies between the rows.
  if (place.kind == MemoryKind::pageable && span.bytes == extent.bytes()) {
    host::note_call_access(touch, span);
  }
}

/// Without concurrent managed access, the device may use only what is attached to all streams or to
/// this one.
void require_attached(ApiCall& call, StreamState& stream, OperationKind kind, Touch touch,
                      const PitchedAddress& place) {
  if (place.kind != MemoryKind::managed || is_capturing(stream)) return;
  const IssuedOperation transfer{.kind = kind, .site = call.site(), .name = call.name()};
  require(call.runtime().tracker().admit_transfer(transfer, stream.index, touch, place.address,
                                                  host::now()),
          cudaErrorInvalidValue, "Its managed memory is attached to the host or another stream.");
}

std::vector<Node> nodes_before(Node node) {
  std::vector<Node> nodes;
  for (const Edge& edge : host::ordering().predecessors(node)) nodes.push_back(edge.from);
  return nodes;
}

}  // namespace

Copy make_copy(MemoryTable& memory, PitchedAddress to, PitchedAddress from, Extent extent,
               cudaMemcpyKind direction) {
  if (is_empty(extent)) return {};
  require(static_cast<unsigned>(direction) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  Copy copy{located(memory, to, extent, cudaErrorInvalidPitchValue),
            located(memory, from, extent, cudaErrorInvalidPitchValue), extent};
  const bool to_device =
      direction == cudaMemcpyHostToDevice || direction == cudaMemcpyDeviceToDevice;
  const bool from_device =
      direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyDeviceToDevice;
  require(!to_device || copy.to.kind != MemoryKind::pageable, cudaErrorInvalidValue,
          "Its direction is to the device, but its destination is ordinary host memory.");
  require(!from_device || copy.from.kind != MemoryKind::pageable, cudaErrorInvalidValue,
          "Its direction is from the device, but its source is ordinary host memory.");
  if (direction != cudaMemcpyDefault) {
    copy.to.named_side = to_device ? Side::device : Side::host;
    copy.from.named_side = from_device ? Side::device : Side::host;
  }
  return copy;
}

Copy make_copy(MemoryTable& memory, void* to, const void* from, std::size_t bytes,
               cudaMemcpyKind direction) {
  return make_copy(memory, {address_of(to)}, {address_of(from)}, {bytes}, direction);
}

Copy make_copy(MemoryTable& memory, const cudaMemcpy3DParms& parameters) {
  require(parameters.srcArray == nullptr && parameters.dstArray == nullptr,
          cudaErrorInvalidResourceHandle);
  const cudaExtent& extent = parameters.extent;
  Copy copy = make_copy(memory, corner_of(parameters.dstPtr, parameters.dstPos),
                        corner_of(parameters.srcPtr, parameters.srcPos),
                        {extent.width, extent.height, extent.depth}, parameters.kind);
  check_within(parameters.dstPtr, parameters.dstPos, copy.extent);
  check_within(parameters.srcPtr, parameters.srcPos, copy.extent);
  return copy;
}

Fill make_fill(MemoryTable& memory, PitchedAddress to, Extent extent, std::uint64_t value,
               std::size_t value_bytes) {
  if (is_empty(extent)) return {};
  require(to.address % value_bytes == 0 &&
          !__builtin_mul_overflow(extent.width, value_bytes, &extent.width));
  if (extent.height == 1 && extent.depth == 1) to.row_pitch = 0;
  require(to.row_pitch % value_bytes == 0);
  require(to.slice_pitch == 0 ||
          extent.height <= to.slice_pitch / std::max<std::size_t>(to.row_pitch, 1));
  const Fill fill{located(memory, to, extent, cudaErrorInvalidValue), extent, value, value_bytes};
  require(fill.to.kind != MemoryKind::pageable, cudaErrorInvalidValue,
          "Its destination is ordinary host memory.");
  return fill;
}

cudaMemcpy3DParms parameters_of(const Copy& copy) {
  const Extent& extent = copy.extent;
  const auto box_of = [&](const PitchedAddress& place) -> cudaPitchedPtr {
    const std::size_t rows = extent.depth > 1 ? place.slice_pitch / place.row_pitch : extent.height;
    return {pointer_to(place.address), place.row_pitch, extent.width, rows};
  };
  return {.srcPtr = box_of(copy.from),
          .dstPtr = box_of(copy.to),
          .extent = {extent.width, extent.height, extent.depth},
          .kind = cudaMemcpyDefault};
}

void issue_copy(ApiCall& call, const CallVariant& variant, Copy copy) {
  StreamState& target = call.stream(variant.stream);
  if (is_empty(copy.extent)) return;
  if (variant.blocking == Blocking::yes) forbid_capture(target);
  if (copy.from.named_side == Side::device) {
    require_attached(call, target, OperationKind::copy, Touch::read, copy.from);
  }
  if (copy.to.named_side == Side::device) {
    require_attached(call, target, OperationKind::copy, Touch::write, copy.to);
  }
  // A graph reads its source at each launch.
  copy.staged = copy.from.kind == MemoryKind::pageable && !target.captured.capture;
  const auto kind = variant.blocking == Blocking::yes ? CallKind::blocking_copy : CallKind::enqueue;
  const Node node = issue(call, target, copy, kind);
  if (node == kNone) return;
  if (complete_on_return(copy, variant.blocking)) {
    call.await({node});
    note_if_ordinary(Touch::write, copy.to, copy.extent);
  } else {
    if (copy.staged && variant.blocking == Blocking::yes) call.await(nodes_before(node));
    if (holds_host(call.device(), copy)) call.stall_for(node);
  }
  note_if_ordinary(Touch::read, copy.from, copy.extent);
}

void issue_fill(ApiCall& call, const CallVariant& variant, const Fill& fill) {
  StreamState& target = call.stream(variant.stream);
  if (is_empty(fill.extent)) return;
  if (variant.blocking == Blocking::yes) forbid_capture(target);
  require_attached(call, target, OperationKind::set, Touch::write, fill.to);
  const bool waits = variant.blocking == Blocking::yes && fill.to.kind != MemoryKind::device;
  const Node node = issue(call, target, fill, waits ? CallKind::blocking_copy : CallKind::enqueue);
  if (waits && node != kNone) call.await({node});
}

TaskKind engine_for(const Copy& copy) {
  if (copy.is_between_devices()) return TaskKind::peer_copy;
  if (on_host(copy.to.kind)) return TaskKind::download;
  return on_host(copy.from.kind) ? TaskKind::upload : TaskKind::device_copy;
}

ByteRange span_of(const PitchedAddress& place, const Extent& extent) {
  const char* last_row = row_at(place, extent.height - 1, extent.depth - 1);
  return {place.address, address_of(last_row) + extent.width - place.address};
}

bool holds_host(const Device& device, const Copy& copy) {
  return copy.to.kind == MemoryKind::pageable || outlasts_staging(device, copy) ||
         (on_host(copy.from.kind) && on_host(copy.to.kind));
}

bool outlasts_staging(const Device& device, const Copy& copy) {
  return copy.staged && !fits_staging_buffer(device, copy);
}

bool fits_staging_buffer(const Device& device, const Copy& copy) {
  return copy.extent.bytes() <= device.profile().link.staging_bytes;
}

Nanoseconds staging_time(const Device& device, const Copy& copy) {
  const LinkRates& link = device.profile().link;
  const auto bytes = static_cast<double>(copy.extent.bytes());
  return static_cast<Nanoseconds>(bytes / link.pageable_upload - bytes / link.upload);
}

Copy with_snapshot(const Device& device, Copy copy, FirstValues& first_values) {
  // A larger source cannot change, as its copy holds the host to the end.
  if (!copy.staged || !fits_staging_buffer(device, copy)) return copy;
  const Extent& extent = copy.extent;
  copy.snapshot.reset(new char[extent.bytes()],
                      [&first_values, bytes = extent.bytes()](const char* snapshot) {
                        first_values.define(address_of(snapshot), bytes);
                        delete[] snapshot;
                      });
  const PitchedAddress packed{address_of(copy.snapshot.get()), extent.width,
                              extent.width * extent.height};
  follow({packed, copy.from, extent}, first_values, {});
  copy_rows(packed, copy.from, extent);
  copy.from = packed;
  return copy;
}

void follow(const Copy& copy, FirstValues& first_values, const ptx::first_values::Copier& copier) {
  for_each_row(copy.extent, [&](std::size_t y, std::size_t z) {
    first_values.copy(address_of(row_at(copy.to, y, z)), address_of(row_at(copy.from, y, z)),
                      copy.extent.width, copier);
  });
}

void follow(const Fill& fill, FirstValues& first_values) {
  for_each_row(fill.extent, [&](std::size_t y, std::size_t z) {
    first_values.define(address_of(row_at(fill.to, y, z)), fill.extent.width);
  });
}

void perform(const Copy& copy, Footprint& footprint) {
  if (is_empty(copy.extent)) return;
  copy_rows(copy.to, copy.from, copy.extent);
  if (!copy.staged) note_box(footprint, Touch::read, copy.from, copy.extent);
  note_box(footprint, Touch::write, copy.to, copy.extent);
}

void perform(const Fill& fill, Footprint& footprint) {
  if (is_empty(fill.extent)) return;
  for_each_row(fill.extent,
               [&](std::size_t y, std::size_t z) { fill_row(row_at(fill.to, y, z), fill); });
  note_box(footprint, fill.is_flag ? Touch::volatile_write : Touch::write, fill.to, fill.extent);
}

}  // namespace overlap::vgpu::api
