#include "workload.hpp"

#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/tabulate.h>

#include "random.cuh"
#include "tables/map.hpp"

namespace bench {
namespace {

using Word = std::uint32_t;

// A prime above every count, so that its multiples visit each row once.
constexpr std::uint64_t SHUFFLE_STRIDE = 4'294'967'291;

__host__ __device__ Word shuffled(std::size_t row, std::size_t count) { return Word(row * SHUFFLE_STRIDE % count); }

template <class WordAt> Words tabulate(std::size_t count, WordAt word_at) {
  Words words{count};
  thrust::tabulate(thrust::device, words.data(), words.data() + count, word_at);
  return words;
}

}  // namespace

Repeats repeated_keys(std::size_t rows, std::size_t multiplicity) {
  const RandomOrder inserted{rows, 1};
  const RandomOrder queried{rows, 2};
  return {{tabulate(rows, [=] __host__ __device__(std::size_t row) { return key_at(inserted(row) / multiplicity); }),
           tabulate(rows, [] __host__ __device__(std::size_t row) { return Word(row); })},
          tabulate(rows, [=] __host__ __device__(std::size_t row) { return key_at(queried(row) / multiplicity); }),
          (rows + multiplicity - 1) / multiplicity};
}

Pairs random_pairs(std::size_t count) {
  return {tabulate(count, [] __host__ __device__(std::size_t row) { return key_at(row); }),
          tabulate(count, [] __host__ __device__(std::size_t row) { return Word(row); })};
}

Queries present_queries(std::size_t count) {
  return {tabulate(count, [=] __host__ __device__(std::size_t row) { return key_at(shuffled(row, count)); }),
          tabulate(count, [=] __host__ __device__(std::size_t row) { return shuffled(row, count); })};
}

Queries absent_queries(std::size_t count) {
  return {tabulate(count, [=] __host__ __device__(std::size_t row) { return key_at(count + row); }),
          tabulate(count, [] __host__ __device__(std::size_t) { return Map<Word>::NOT_FOUND; })};
}

std::size_t count_wrong(const Queries& queries, const Words& found) {
  const Word* expected = queries.answers.data();
  const Word* actual = found.data();
  const thrust::counting_iterator<std::size_t> rows{0};
  return thrust::count_if(thrust::device, rows, rows + found.size(),
                          [=] __host__ __device__(std::size_t row) { return actual[row] != expected[row]; });
}

}  // namespace bench
