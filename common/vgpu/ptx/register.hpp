#pragma once

#include <algorithm>

#include "vgpu/ptx/form.hpp"

namespace overlap::ptx {

/// What is known of a register's values. The bits of several combine to the least that is known.
enum Shape : std::uint8_t { kFlat = 0, kSloped = 1, kShapeless = 3 };

/// One register of all of a block's threads. It has a form, or up-to-date rows, or both.
struct Register {
  Form form;
  std::byte* rows = nullptr;
  Shape shape = kShapeless;
  bool has_rows = true;

  void take_form(const Form& next) {
    // One by one, because a wider load would wait for the stores that made them.
    form.base = next.base;
    form.step = next.step;
    form.pitch = next.pitch;
    shape = next.is_flat() ? kFlat : kSloped;
    has_rows = false;
  }
  /// All the lanes that matter are about to be written.
  void take_rows() {
    shape = kShapeless;
    has_rows = true;
  }
};

/// Gives every lane of a row one value.
inline void fill_row(std::byte* row, Width width, std::uint64_t value) {
  if (width == Width::word) std::fill_n(lanes_of<std::uint32_t>(row), kWarpSize, value);
  if (width == Width::wide) std::fill_n(lanes_of<std::uint64_t>(row), kWarpSize, value);
  if (width == Width::predicate) *lanes_of<std::uint32_t>(row) = -(value & 1);
}

}  // namespace overlap::ptx
