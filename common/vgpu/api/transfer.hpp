#pragma once

#include "vgpu/api/command.hpp"
#include "vgpu/tracking/footprint.hpp"

namespace overlap::vgpu::api {

enum class Mode : std::uint8_t { blocking, async };

/// What tells the plain call for a copy or a set from its Async form.
struct Form {
  const char* name = nullptr;
  Mode mode = Mode::blocking;
  cudaStream_t stream = nullptr;
};

inline Form async(const char* name, cudaStream_t stream) { return {name, Mode::async, stream}; }

/// @name Checking
/// These find out what memory the addresses are in, and throw CUDA's error for a bad request.
/// @{
Copy make_copy(Pitched to, Pitched from, Extent extent, cudaMemcpyKind direction);
Copy make_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction);
Copy make_copy(const cudaMemcpy3DParms& parameters);
/// The extent's width counts values.
Fill make_fill(Pitched to, Extent extent, std::uint64_t value, std::size_t value_bytes = 1);
/// @}

/// The reverse of make_copy.
cudaMemcpy3DParms parameters_of(const Copy& copy);

/// @name Issuing
/// These hold the host for as long as CUDA would.
/// @{
void issue_copy(ApiCall& call, const Form& form, Copy copy);
void issue_fill(ApiCall& call, const Form& form, const Fill& fill);
/// @}

/// @name Running
/// @{
TaskKind engine_for(const Copy& copy);
/// From the box's first byte to its last.
ByteRange span_of(const Pitched& place, const Extent& extent);
bool fits_staging_buffer(const Copy& copy);
/// Whether the host has to feed it to the device piece by piece.
bool outlasts_staging(const Copy& copy);
/// Whether even an asynchronous call returns only once the copy has ended.
bool holds_host(const Copy& copy);
/// The host's share of a pageable upload: what it takes beyond a pinned one.
Nanoseconds staging_time(const Copy& copy);
/// Takes a copy of a source that the program may change before the device reads it.
Copy with_snapshot(Copy copy);
void perform(const Copy& copy, Footprint& footprint);
void perform(const Fill& fill, Footprint& footprint);
/// @}

}  // namespace overlap::vgpu::api
