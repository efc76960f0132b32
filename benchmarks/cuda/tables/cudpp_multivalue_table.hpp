#pragma once

#include <cstddef>
#include <cstdint>

#include "contender.hpp"
#include "cudpp_plan.hpp"

namespace bench {

/// Our `CUDPP_MULTIVALUE_HASH_TABLE`, through the C functions of libjcuhash.
class MultivalueTable {
 public:
  MultivalueTable(std::size_t pairs, double slots_per_pair)
      : plan_{CUDPP_MULTIVALUE_HASH_TABLE, pairs, slots_per_pair} {}

  /// Replaces the contents with these pairs, and waits.
  void build(const std::uint32_t* keys, const std::uint32_t* values, std::size_t count) {
    plan_.insert(keys, values, count);
  }

  /// Writes an offset and a count for each key, and does not wait.
  void find(const std::uint32_t* keys, std::uint32_t* runs, std::size_t count) { plan_.retrieve(keys, runs, count); }

  const std::uint32_t* all_values() const { return plan_.all_values(); }
  std::size_t size() const { return plan_.values_size(); }

 private:
  CudppPlan plan_;
};

inline Contender<MultivalueTable> cudpp_multivalue_table() {
  return {"JCuHash", "multivalue", [](std::size_t pairs, double slots_per_pair) {
            return std::make_unique<MultivalueTable>(pairs, slots_per_pair);
          }};
}

}  // namespace bench
