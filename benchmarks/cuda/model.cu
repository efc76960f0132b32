#include "model.hpp"

#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <cuda/atomic>

#include "tables/mutable_map.hpp"

namespace bench {
namespace {

using Rows = thrust::counting_iterator<std::size_t>;

template <class Visit> void for_rows(std::size_t rows, Visit visit) {
  thrust::for_each(thrust::device, Rows{0}, Rows{rows}, visit);
}

template <class Holds> std::size_t count_rows(std::size_t rows, Holds holds) {
  return thrust::count_if(thrust::device, Rows{0}, Rows{rows}, holds);
}

}  // namespace

template <class Word> Model<Word>::Model(std::size_t id_limit) : values_{id_limit} {
  static_assert(MutableMap<Word>::NOT_FOUND == ~Word{0});
  check(cudaMemset(values_.data(), 0xFF, id_limit * sizeof(Word)), "emptying the model");
}

template <class Word> void Model<Word>::put(const Batch<Word>& batch) {
  Word* held = values_.data();
  const std::uint32_t* ids = batch.ids.data();
  const Word* values = batch.values.data();
  for_rows(batch.rows(), [=] __host__ __device__(std::size_t row) { held[ids[row]] = values[row]; });
}

template <class Word> void Model<Word>::merge(const Batch<Word>& batch) {
  Word* held = values_.data();
  const std::uint32_t* ids = batch.ids.data();
  const Word* values = batch.values.data();
  for_rows(batch.rows(), [=] __host__ __device__(std::size_t row) {
    if (held[ids[row]] == MutableMap<Word>::NOT_FOUND) held[ids[row]] = 0;
  });
  for_rows(batch.rows(), [=] __host__ __device__(std::size_t row) {
    cuda::atomic_ref<Word, cuda::thread_scope_device> sum{held[ids[row]]};
    sum.fetch_add(values[row], cuda::memory_order_relaxed);
  });
}

template <class Word> void Model<Word>::remove(const Batch<Word>& batch) {
  Word* held = values_.data();
  const std::uint32_t* ids = batch.ids.data();
  for_rows(batch.rows(), [=] __host__ __device__(std::size_t row) { held[ids[row]] = MutableMap<Word>::NOT_FOUND; });
}

template <class Word> std::size_t Model<Word>::size() const {
  const Word* held = values_.data();
  return count_rows(values_.size(),
                    [=] __host__ __device__(std::size_t id) { return held[id] != MutableMap<Word>::NOT_FOUND; });
}

template <class Word>
std::size_t Model<Word>::count_wrong(const Batch<Word>& queries, const DeviceArray<Word>& found) const {
  const Word* held = values_.data();
  const std::uint32_t* ids = queries.ids.data();
  const Word* answers = found.data();
  return count_rows(queries.rows(),
                    [=] __host__ __device__(std::size_t row) { return answers[row] != held[ids[row]]; });
}

template class Model<std::uint32_t>;
template class Model<std::uint64_t>;

}  // namespace bench
