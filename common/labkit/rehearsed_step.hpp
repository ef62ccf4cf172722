/// @file
/// What labkit::rehearse() lists, as plain data that the virtual GPU can write without CUDA.
#pragma once

namespace labkit {

/// A run of the rehearsed kernel, or a copy.
struct RehearsedStep {
  bool is_copy;      ///< Or else it is a run of the kernel.
  int call;          ///< The steps of one graph's launch share a number, and no others do.
  const void* from;  ///< The copy's source, or the kernel's first argument.
  const void* to;    ///< The copy's destination, or the kernel's second argument.
};

}  // namespace labkit
