#include "cuco_static_multimap.hpp"

#include <cuco/static_multimap.cuh>

#include "cuco_pairs.cuh"
#include "keeping_pool.hpp"
#include "map.hpp"

namespace bench {
namespace {

using Word = std::uint32_t;

template <int ThreadsPerKey, int BucketSlots> class StaticMultimap final : public PairStore {
 public:
  explicit StaticMultimap(std::size_t slots)
      : map_{slots, cuco::empty_key<Word>{Map<Word>::NOT_FOUND}, cuco::empty_value<Word>{Map<Word>::NOT_FOUND}} {}

  void build(const Word* keys, const Word* values, std::size_t count) override {
    const auto pairs = cuco_pairs(keys, values);
    map_.clear_async();
    map_.insert(pairs, pairs + count);
  }

  std::size_t copy_pairs(Word* keys, Word* values) const override {
    return map_.retrieve_all(keys, values).first - keys;
  }

 private:
  KeepingPool pool_;
  cuco::experimental::static_multimap<Word, Word, cuco::extent<std::size_t>, cuda::thread_scope_device,
                                      cuda::std::equal_to<Word>,
                                      cuco::double_hashing<ThreadsPerKey, cuco::default_hash_function<Word>>,
                                      cuco::cuda_allocator<cuco::pair<Word, Word>>, cuco::storage<BucketSlots>>
      map_;
};

template <int ThreadsPerKey, int BucketSlots> Contender<PairStore> double_hashing() {
  return {"cuCollections", "multimap double " + std::to_string(ThreadsPerKey) + "x" + std::to_string(BucketSlots),
          [](std::size_t pairs, double slots_per_pair) {
            return std::make_unique<StaticMultimap<ThreadsPerKey, BucketSlots>>(std::size_t(pairs * slots_per_pair));
          }};
}

}  // namespace

// Linear probing is left out: the runs of repeated keys merge into clusters that every insert must cross.
std::vector<Contender<PairStore>> cuco_static_multimaps() {
  return {
      double_hashing<8, 4>(), double_hashing<4, 4>(), double_hashing<8, 2>(),  // the library's default
      double_hashing<2, 4>(), double_hashing<1, 4>(),
  };
}

}  // namespace bench
