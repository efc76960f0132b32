#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <limits>

#include "device/check.hpp"

namespace bench {

/// While this lives, the card's default pool keeps its memory, as our own pool does. cuCollections allocates a counter
/// there in every call that waits, and would otherwise pay the driver for it each time.
class KeepingPool {
 public:
  KeepingPool() {
    check(cudaDeviceGetDefaultMemPool(&pool_, 0), "finding the default pool");
    check(keep_at_most(std::numeric_limits<std::uint64_t>::max()), "making the default pool keep its memory");
  }
  KeepingPool(const KeepingPool&) = delete;
  KeepingPool& operator=(const KeepingPool&) = delete;

  /// Empties the pool, so that the next table's memory shows as taken from the driver.
  ~KeepingPool() {
    keep_at_most(0);
    cudaDeviceSynchronize();
    cudaMemPoolTrimTo(pool_, 0);
  }

 private:
  cudaError_t keep_at_most(std::uint64_t bytes) {
    return cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &bytes);
  }

  cudaMemPool_t pool_{};
};

}  // namespace bench
