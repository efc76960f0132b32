#include "checks.hpp"

#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

namespace bench {
namespace {

using Word = std::uint32_t;
using Rows = thrust::counting_iterator<std::size_t>;

template <class IsWrong> std::size_t count_rows(std::size_t rows, IsWrong is_wrong) {
  return thrust::count_if(thrust::device, Rows{0}, Rows{rows}, is_wrong);
}

/// The input's keys, by the value that came with them.
struct KeysByValue {
  const Word* keys;
  std::size_t rows;

  explicit KeysByValue(const Repeats& input) : keys{input.pairs.keys.data()}, rows{input.rows()} {}

  __host__ __device__ bool has_pair(Word key, Word value) const { return value < rows && keys[value] == key; }
};

}  // namespace

std::size_t count_wrong_values(const Repeats& input, const Words& found, std::size_t earliest_row) {
  const KeysByValue inserted{input};
  const Word* queries = input.queries.data();
  const Word* values = found.data();
  return count_rows(input.rows(), [=] __host__ __device__(std::size_t row) {
    return values[row] < earliest_row || !inserted.has_pair(queries[row], values[row]);
  });
}

std::size_t count_wrong_ids(const Repeats& input, const Words& ids) {
  const std::size_t distinct = input.distinct_keys;
  const Words owner_array{distinct};
  Word* owners = owner_array.data();
  const Word* queries = input.queries.data();
  const Word* id_of = ids.data();
  // Of the keys that claim an id, any one may win: the others then count as wrong.
  thrust::for_each(thrust::device, Rows{0}, Rows{input.rows()}, [=] __host__ __device__(std::size_t row) {
    if (id_of[row] < distinct) owners[id_of[row]] = queries[row];
  });
  return count_rows(input.rows(), [=] __host__ __device__(std::size_t row) {
    return id_of[row] >= distinct || owners[id_of[row]] != queries[row];
  });
}

std::size_t count_misplaced_values(const Repeats& input, const Word* values, std::size_t size) {
  if (size != input.rows() || values == nullptr) return input.rows();
  const Word* keys = input.pairs.keys.data();
  // A strict order leaves no room for a value to come twice, so none can be missing.
  return count_rows(size, [=] __host__ __device__(std::size_t place) {
    const Word value = values[place];
    if (value >= size) return true;
    if (place == 0) return false;
    const Word previous = values[place - 1];
    return previous < size && (keys[previous] == keys[value] ? previous >= value : keys[previous] > keys[value]);
  });
}

std::size_t count_wrong_runs(const Repeats& input, const Words& runs, const Word* values, std::size_t size) {
  if (size != input.rows() || values == nullptr) return input.rows();
  const KeysByValue inserted{input};
  const Word* queries = input.queries.data();
  const Word* offsets_and_counts = runs.data();
  return count_rows(input.rows(), [=] __host__ __device__(std::size_t row) {
    const Word key = queries[row];
    const std::size_t begin = offsets_and_counts[2 * row];
    const std::size_t end = begin + offsets_and_counts[2 * row + 1];
    if (begin == end || end > size) return true;
    if (!inserted.has_pair(key, values[begin]) || !inserted.has_pair(key, values[end - 1])) return true;
    return (begin > 0 && inserted.has_pair(key, values[begin - 1])) ||
           (end < size && inserted.has_pair(key, values[end]));
  });
}

std::size_t count_wrong_pairs(const Repeats& input, const Pairs& pairs, std::size_t size) {
  if (size != input.rows()) return input.rows();
  const KeysByValue inserted{input};
  const Words place_array{size};
  Word* places = place_array.data();
  const Word* keys = pairs.keys.data();
  const Word* values = pairs.values.data();
  // Of the places that hold a value, any one may win: the others then count as wrong.
  thrust::for_each(thrust::device, Rows{0}, Rows{size}, [=] __host__ __device__(std::size_t place) {
    if (values[place] < size) places[values[place]] = Word(place);
  });
  return count_rows(size, [=] __host__ __device__(std::size_t place) {
    return !inserted.has_pair(keys[place], values[place]) || places[values[place]] != place;
  });
}

}  // namespace bench
