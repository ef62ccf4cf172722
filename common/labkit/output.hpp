/// @file
/// A result that has to be produced afresh in every run.
#pragma once

#include <cstring>
#include <vector>

#include "labkit/error.hpp"
#include "labkit/poison.hpp"

namespace labkit {

/// Watches an array in any kind of memory over repeated runs. Use it while the device is idle.
class Output {
 public:
  /// The byte that marks "not written".
  static constexpr auto kPoison = static_cast<unsigned char>(kPoisonWord);

  /// The array must outlive this.
  Output(void* data, std::size_t bytes) : data_(data), bytes_(bytes) {
    cudaPointerAttributes attributes{};
    CUDA_CHECK(cudaPointerGetAttributes(&attributes, data));
    on_device_ = attributes.type == cudaMemoryTypeDevice;
  }

  /// Spoils the array, so that what an earlier run left there cannot pass for a result.
  void poison() const {
    if (on_device_) {
      CUDA_CHECK(cudaMemset(data_, kPoison, bytes_));
    } else {
      std::memset(data_, kPoison, bytes_);
    }
  }

  /// Takes in the array as a run has left it.
  void collect() {
    std::vector<unsigned char> downloaded(on_device_ ? bytes_ : 0);
    if (on_device_) {
      CUDA_CHECK(cudaMemcpy(downloaded.data(), data_, bytes_, cudaMemcpyDeviceToHost));
    }
    const auto* latest = on_device_ ? downloaded.data() : static_cast<unsigned char*>(data_);
    if (agreed_.empty()) {
      agreed_.assign(latest, latest + bytes_);
    } else if (std::memcmp(agreed_.data(), latest, bytes_) != 0) {
      for (std::size_t i = 0; i < bytes_; ++i) {
        if (agreed_[i] != latest[i]) agreed_[i] = kPoison;
      }
    }
  }

  /// What every collected run gave, with poison wherever two of them differed.
  const std::vector<unsigned char>& agreed() const { return agreed_; }

 private:
  void* data_;
  std::size_t bytes_;
  bool on_device_ = false;
  std::vector<unsigned char> agreed_;
};

}  // namespace labkit
