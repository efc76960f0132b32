#pragma once

#include <cstddef>
#include <memory>

#include "device/check.hpp"

namespace bench {

/// Uninitialised device memory. Unlike Thrust's vector, it can be used in files that the host compiler builds.
template <class T> class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size) : size_{size} {
    T* data = nullptr;
    check(cudaMalloc(&data, size * sizeof(T)), "allocating an array");
    data_.reset(data);
  }

  T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }

  /// Overwrites the contents, so that a call that writes nothing cannot pass on an earlier call's answers.
  void poison() { check(cudaMemset(data(), 0xAB, size_ * sizeof(T)), "poisoning an array"); }

 private:
  std::unique_ptr<T, cudaError_t (*)(void*)> data_{nullptr, cudaFree};
  std::size_t size_;
};

}  // namespace bench
