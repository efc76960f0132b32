#include "batch.hpp"

#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "random.cuh"
#include "tables/mutable_map.hpp"

namespace bench {
namespace {

using Id = std::uint32_t;

// The largest power of two at which 100 million present and as many absent keys fit in 32 bits.
constexpr unsigned KEY_STRIDE = 16;

template <class IdAt> Ids tabulate(std::size_t rows, IdAt id_at) {
  Ids ids{rows};
  thrust::tabulate(thrust::device, ids.data(), ids.data() + rows, id_at);
  return ids;
}

template <class Word> struct KeyOf {
  KeyPattern pattern;

  __host__ __device__ Word operator()(Id id) const {
    if (pattern == KeyPattern::CONSECUTIVE) return id;
    if (pattern == KeyPattern::STRIDED) return Word{id} * KEY_STRIDE;
    // Repeating a permutation until it leaves the reserved keys permutes all the others.
    Word key = id;
    do {
      key = Word(sizeof(Word) == sizeof(std::uint64_t) ? wide_key_at(key) : key_at(key));
    } while (key >= MutableMap<Word>::ERASED);
    return key;
  }
};

/// Never zero, so that every row shows in a sum. It fills both halves of a 64-bit word.
template <class Word> struct ValueOf {
  __host__ __device__ Word operator()(Id id) const { return Word((id + std::uint64_t{1}) * 0x1'0000'0001u); }
};

}  // namespace

Ids ascending_ids(std::size_t first, std::size_t count) {
  return tabulate(count, [=] __host__ __device__(std::size_t row) { return Id(first + row); });
}

Ids shuffled_ids(std::size_t first, std::size_t count, std::size_t rows) {
  const RandomOrder order{std::max(count, rows), 1};
  return tabulate(rows, [=] __host__ __device__(std::size_t row) { return Id(first + order(row) % count); });
}

Ids zipf_ids(std::size_t count, std::size_t rows) {
  const double log_range = std::log(double(count + 1));
  return tabulate(rows, [=] __host__ __device__(std::size_t row) {
    const double uniform = key_at(row) * 0x1p-32;
    return Id(exp(uniform * log_range)) - 1;
  });
}

template <class Word> Batch<Word>::Batch(Ids row_ids, KeyPattern pattern)
    : ids{std::move(row_ids)}, keys{rows()}, values{rows()} {
  thrust::transform(thrust::device, ids.data(), ids.data() + rows(), keys.data(), KeyOf<Word>{pattern});
  thrust::transform(thrust::device, ids.data(), ids.data() + rows(), values.data(), ValueOf<Word>{});
}

template struct Batch<std::uint32_t>;
template struct Batch<std::uint64_t>;

}  // namespace bench
