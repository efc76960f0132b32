// The inputs of a `MutableMap`, made on the card. Keys are numbered, so that a `Model` can hold a map in an array.
#pragma once

#include <cstddef>
#include <cstdint>

#include "device/array.hpp"

namespace bench {

/// The number of each row's key.
using Ids = DeviceArray<std::uint32_t>;

/// The `count` ids from `first` on, in order.
Ids ascending_ids(std::size_t first, std::size_t count);

/// `rows` of the `count` ids from `first` on, in random order, and each as often as any other to within one.
Ids shuffled_ids(std::size_t first, std::size_t count, std::size_t rows);

/// `rows` draws from the ids below `count`, by Zipf's law with exponent 1: the nth comes in proportion to ln(1 + 1/n).
Ids zipf_ids(std::size_t count, std::size_t rows);

/// How a key follows from its id. In each, distinct ids have distinct keys.
enum class KeyPattern {
  RANDOM,
  CONSECUTIVE,
  /// Every sixteenth number, so 32-bit keys need ids below 2^28.
  STRIDED,
};

/// Rows of keys and values. All rows of a key have the same value. `Word` has 32 or 64 bits.
template <class Word> struct Batch {
  Batch(Ids ids, KeyPattern pattern);

  std::size_t rows() const { return ids.size(); }

  Ids ids;
  DeviceArray<Word> keys;
  DeviceArray<Word> values;
};

}  // namespace bench
