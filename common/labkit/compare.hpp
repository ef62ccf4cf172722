/// @file
/// Comparing results with a host reference. Needs no GPU.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>

namespace labkit {

/// How an array differs from its reference.
struct Comparison {
  std::size_t size = 0;         ///< The elements compared.
  std::size_t wrong = 0;        ///< How many of them differ.
  std::size_t first_wrong = 0;  ///< The index of the first that does.
  double actual = 0;            ///< What that one holds.
  double expected = 0;          ///< What it should hold.

  /// Whether every element is right.
  bool ok() const { return wrong == 0; }

  /// One sentence for a person.
  std::string describe() const {
    if (ok() && size == 1) return "right";
    char text[160];
    if (ok()) {
      std::snprintf(text, sizeof text, "all %zu right", size);
    } else {
      std::snprintf(text, sizeof text, "%zu of %zu wrong; element %zu is %.10g, not %.10g", wrong,
                    size, first_wrong, actual, expected);
    }
    return text;
  }
};

/// Compares `values[i]`, in host memory, with `reference(i)`. NaN is always wrong.
/// `tolerance` is relative to the expected value, and absolute where that is smaller than 1.
template <typename T, typename Reference>
Comparison compare(const T* values, std::size_t size, Reference reference, double tolerance = 0) {
  const auto magnitude = [](double x) { return x < 0 ? -x : x; };
  Comparison result{.size = size};
  for (std::size_t i = 0; i < size; ++i) {
    const T wanted = reference(i);
    if (values[i] == wanted) continue;
    const auto actual = static_cast<double>(values[i]);
    const auto expected = static_cast<double>(wanted);
    const double scale = magnitude(expected) > 1 ? magnitude(expected) : 1;
    if (magnitude(actual - expected) / scale < tolerance) continue;
    if (result.ok()) result = {size, 0, i, actual, expected};
    ++result.wrong;
  }
  return result;
}

}  // namespace labkit
