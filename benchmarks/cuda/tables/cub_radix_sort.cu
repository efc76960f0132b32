#include "cub_radix_sort.hpp"

#include <cub/device/device_radix_sort.cuh>

#include "device/array.hpp"
#include "keeping_pool.hpp"

namespace bench {
namespace {

using Word = std::uint32_t;

class SortedPairs final : public PairStore {
 public:
  explicit SortedPairs(std::size_t capacity) : keys_{capacity}, values_{capacity} {}

  void build(const Word* keys, const Word* values, std::size_t count) override {
    void* scratch = nullptr;
    std::size_t scratch_bytes = 0;
    // A 32-bit count selects the kernels with 32-bit offsets.
    const auto sort = [&] {
      return cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, keys_.data(), values, values_.data(),
                                             std::uint32_t(count));
    };
    check(sort(), "sizing the sort's scratch");
    check(cudaMallocAsync(&scratch, scratch_bytes, nullptr), "allocating the sort's scratch");
    const cudaError_t sorted = sort();
    check(cudaFreeAsync(scratch, nullptr), "freeing the sort's scratch");
    check(sorted, "sorting");
    check(cudaStreamSynchronize(nullptr), "waiting for the sort");
    count_ = count;
  }

  std::size_t copy_pairs(Word* keys, Word* values) const override {
    check(cudaMemcpy(keys, keys_.data(), count_ * sizeof(Word), cudaMemcpyDeviceToDevice), "copying the keys");
    check(cudaMemcpy(values, values_.data(), count_ * sizeof(Word), cudaMemcpyDeviceToDevice), "copying the values");
    return count_;
  }

 private:
  KeepingPool pool_;
  DeviceArray<Word> keys_;
  DeviceArray<Word> values_;
  std::size_t count_ = 0;
};

}  // namespace

Contender<PairStore> cub_radix_sort() {
  return {"CUB", "SortPairs", [](std::size_t pairs, double) { return std::make_unique<SortedPairs>(pairs); }};
}

}  // namespace bench
