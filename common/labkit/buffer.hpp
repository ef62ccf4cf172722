/// @file
/// Owners of memory. Elements start uninitialised.
#pragma once

#include <cstddef>

#include "labkit/error.hpp"
#include "labkit/owner.hpp"

namespace labkit {

/// The kinds of memory that CUDA allocates.
enum class Memory {
  device,  ///< From `cudaMalloc`.
  pinned,  ///< From `cudaMallocHost`: on the host, but kernels can reach it too.
  managed  ///< From `cudaMallocManaged`.
};

/// An array that is freed with its owner, and converts to a plain pointer.
template <typename T>
class Buffer : public Owner<T*> {
 public:
  /// Allocates `size` elements.
  explicit Buffer(std::size_t size, Memory memory = Memory::device)
      : Owner<T*>(memory == Memory::pinned ? free_pinned : free_other), size_(size) {
    void** pointer = reinterpret_cast<void**>(this->slot());
    // A product that overflows must fail to allocate, not wrap round to a small buffer.
    constexpr std::size_t kMost = ~std::size_t{0};
    const std::size_t bytes = size > kMost / sizeof(T) ? kMost : size * sizeof(T);
    switch (memory) {
      case Memory::device: CUDA_CHECK(cudaMalloc(pointer, bytes)); break;
      case Memory::pinned: CUDA_CHECK(cudaMallocHost(pointer, bytes)); break;
      case Memory::managed:
        CUDA_CHECK(cudaMallocManaged(pointer, bytes, cudaMemAttachGlobal));
        break;
    }
  }

  /// The number of elements.
  std::size_t size() const { return this->get() ? size_ : 0; }

  /// The number of bytes.
  std::size_t bytes() const { return size() * sizeof(T); }

 private:
  static void free_pinned(T* pointer) { cudaFreeHost(pointer); }
  static void free_other(T* pointer) { cudaFree(pointer); }

  std::size_t size_;
};

}  // namespace labkit
