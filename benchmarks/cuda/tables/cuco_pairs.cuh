#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstddef>
#include <cuco/pair.cuh>

namespace bench {

template <class Word> struct PairAt {
  const Word* keys;
  const Word* values;

  __host__ __device__ cuco::pair<Word, Word> operator()(std::size_t row) const { return {keys[row], values[row]}; }
};

/// Reads two columns as the pairs that cuCollections takes, so that both libraries work on the same arrays.
template <class Word> auto cuco_pairs(const Word* keys, const Word* values) {
  return thrust::make_transform_iterator(thrust::counting_iterator<std::size_t>{0}, PairAt<Word>{keys, values});
}

}  // namespace bench
