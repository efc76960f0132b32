#include "workload.hpp"

#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/tabulate.h>

#include "tables/map.hpp"

namespace bench {
namespace {

using Word = std::uint32_t;

// A prime above every count, so that its multiples visit each row once.
constexpr std::uint64_t SHUFFLE_STRIDE = 4'294'967'291;

/// Each step can be undone, so distinct rows have distinct keys. Only row 2^32 - 1 has the key that the peers reserve.
__host__ __device__ Word key_at(std::size_t row) {
  Word bits = Word(row + 1) * 0x9E3779B1u;
  bits = (bits ^ bits >> 16) * 0x21F0AAADu;
  bits = (bits ^ bits >> 15) * 0x735A2D97u;
  return ~(bits ^ bits >> 15);
}

__host__ __device__ Word shuffled(std::size_t row, std::size_t count) { return Word(row * SHUFFLE_STRIDE % count); }

/// A pseudo-random order of the rows. A fixed stride would space a key's repeats evenly, which a cache would notice.
class RandomOrder {
 public:
  RandomOrder(std::size_t count, Word seed) : count_{count}, seed_{seed} {
    while (std::size_t{1} << width_ < count) width_++;
  }

  /// Each step permutes the numbers of `width_` bits; repeating them until the result is a row permutes the rows.
  __host__ __device__ Word operator()(std::size_t row) const {
    const Word mask = (Word{1} << width_) - 1;
    Word bits = Word(row);
    do {
      for (int round = 0; round < ROUNDS; round++) {
        bits = (bits + seed_) * 0x9E3779B1u & mask;
        bits ^= bits >> width_ / 2;
      }
    } while (bits >= count_);
    return bits;
  }

 private:
  // Two rounds carry every bit to every other; two more even out the bias.
  static constexpr int ROUNDS = 4;

  std::size_t count_;
  Word seed_;
  int width_ = 2;
};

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
