/// @file
/// The one move-only owner behind streams, events and buffers.
#pragma once

namespace labkit {

/// Owns a CUDA handle or pointer, and converts to it, so that raw CUDA calls take the owner.
template <typename Handle>
class Owner {
 public:
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

  /// Leaves `other` empty.
  Owner(Owner&& other) noexcept : handle_(other.handle_), release_(other.release_) {
    other.handle_ = nullptr;
  }

  /// Releases what this held, and leaves `other` empty.
  Owner& operator=(Owner&& other) noexcept {
    if (this == &other) return *this;
    if (handle_) release_(handle_);
    handle_ = other.handle_;
    release_ = other.release_;
    other.handle_ = nullptr;
    return *this;
  }

  ~Owner() {
    if (handle_) release_(handle_);
  }

  /// The handle, which stays owned.
  Handle get() const { return handle_; }

  /// The same, without asking.
  operator Handle() const { return handle_; }

 protected:
  /// Starts empty. `release` is called on the handle at the end.
  explicit Owner(void (*release)(Handle)) : release_(release) {}

  /// Where the call that creates the handle puts it.
  Handle* slot() { return &handle_; }

 private:
  Handle handle_ = nullptr;
  void (*release_)(Handle);
};

}  // namespace labkit
