#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace bench {

/// Throws unless `status` is success. `action` names what was tried.
inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) throw std::runtime_error(std::string(action) + ": " + cudaGetErrorString(status));
}

}  // namespace bench
