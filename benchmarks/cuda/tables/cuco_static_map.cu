#include "cuco_static_map.hpp"

#include <cuco/static_map.cuh>

#include "cuco_pairs.cuh"
#include "keeping_pool.hpp"

namespace bench {
namespace {

template <class Word, class Probing, int BucketSlots> class StaticMap final : public Map<Word> {
 public:
  explicit StaticMap(std::size_t slots)
      : map_{slots, cuco::empty_key<Word>{Map<Word>::NOT_FOUND}, cuco::empty_value<Word>{Map<Word>::NOT_FOUND}} {}

  void build(const Word* keys, const Word* values, std::size_t count) override {
    const auto pairs = cuco_pairs(keys, values);
    map_.clear_async();
    map_.insert(pairs, pairs + count);
  }

  void find(const Word* keys, Word* values, std::size_t count) override { map_.find_async(keys, keys + count, values); }

 private:
  KeepingPool pool_;
  cuco::static_map<Word, Word, cuco::extent<std::size_t>, cuda::thread_scope_device, cuda::std::equal_to<Word>, Probing,
                   cuco::cuda_allocator<cuco::pair<Word, Word>>, cuco::storage<BucketSlots>>
      map_;
};

template <class Word, class Probing, int BucketSlots> Contender<Map<Word>> setting(const std::string& scheme) {
  return {"cuCollections", scheme + " " + std::to_string(Probing::cg_size) + "x" + std::to_string(BucketSlots),
          [](std::size_t keys, double slots_per_key) {
            return std::make_unique<StaticMap<Word, Probing, BucketSlots>>(std::size_t(keys * slots_per_key));
          }};
}

template <class Word, int ThreadsPerKey, int BucketSlots> Contender<Map<Word>> linear_probing() {
  return setting<Word, cuco::linear_probing<ThreadsPerKey, cuco::default_hash_function<Word>>, BucketSlots>("linear");
}

template <class Word, int ThreadsPerKey, int BucketSlots> Contender<Map<Word>> double_hashing() {
  return setting<Word, cuco::double_hashing<ThreadsPerKey, cuco::default_hash_function<Word>>, BucketSlots>("double");
}

}  // namespace

std::vector<Contender<Map<std::uint32_t>>> cuco_static_maps() {
  using Word = std::uint32_t;
  return {
      linear_probing<Word, 4, 1>(),  // the library's default
      linear_probing<Word, 1, 1>(), double_hashing<Word, 1, 4>(), double_hashing<Word, 2, 2>(),
      double_hashing<Word, 2, 4>(), double_hashing<Word, 4, 2>(),
  };
}

}  // namespace bench
