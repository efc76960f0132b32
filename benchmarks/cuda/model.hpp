#pragma once

#include <cstddef>

#include "batch.hpp"

namespace bench {

/// What a `MutableMap` should hold, as an array on the card with each id's value. `Word` has 32 or 64 bits.
template <class Word> class Model {
 public:
  /// An empty map, for batches whose ids are below `id_limit`.
  explicit Model(std::size_t id_limit);

  void put(const Batch<Word>& batch);
  void merge(const Batch<Word>& batch);
  void remove(const Batch<Word>& batch);

  std::size_t size() const;

  /// The number of queries for which `found` is not the model's answer.
  std::size_t count_wrong(const Batch<Word>& queries, const DeviceArray<Word>& found) const;

 private:
  DeviceArray<Word> values_;
};

}  // namespace bench
