// What the benchmark asks of the peers of our multivalue table.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

/// Keeps every pair, repeated keys too. Every pointer is device memory, and all work goes to the legacy default stream.
class PairStore {
 public:
  virtual ~PairStore() = default;

  /// Replaces the contents with these pairs, and waits.
  virtual void build(const std::uint32_t* keys, const std::uint32_t* values, std::size_t count) = 0;

  /// Writes out the pairs in the store's own order, and returns their number.
  virtual std::size_t copy_pairs(std::uint32_t* keys, std::uint32_t* values) const = 0;
};

}  // namespace bench
