#pragma once

#include <cudpp_hash.h>

#include <cstddef>

namespace bench {

/// Owns a table of any type in libjcuhash's C API. A failed call throws.
class CudppPlan {
 public:
  CudppPlan(CUDPPHashTableType type, std::size_t keys, double slots_per_key);
  CudppPlan(const CudppPlan&) = delete;
  CudppPlan& operator=(const CudppPlan&) = delete;
  ~CudppPlan();

  void insert(const void* keys, const void* values, std::size_t count);
  void retrieve(const void* keys, void* values, std::size_t count);

  /// A multivalue table's array of all values, and its length.
  const unsigned* all_values() const;
  std::size_t values_size() const;

 private:
  CUDPPHandle plan_{};
};

}  // namespace bench
