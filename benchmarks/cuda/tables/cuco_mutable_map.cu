#include "cuco_mutable_map.hpp"

#include <cstdint>
#include <cuco/static_map.cuh>
#include <cuco/utility/reduction_functors.cuh>

#include "cuco_pairs.cuh"
#include "keeping_pool.hpp"

namespace bench {
namespace {

// In a fuller table, linear probing walks tens to hundreds of slots for a key.
constexpr double LEAST_LINEAR_SLOTS_PER_KEY = 1.25;
// The double-hashing settings that win read one or two of the card's sectors in each probe.
constexpr int SECTOR_BYTES = 32;

template <class Word, class Probing, int BucketSlots> class StaticMap final : public MutableMap<Word> {
 public:
  explicit StaticMap(std::size_t slots)
      : map_{slots, cuco::empty_key<Word>{MutableMap<Word>::NOT_FOUND},
             cuco::empty_value<Word>{MutableMap<Word>::NOT_FOUND}, cuco::erased_key<Word>{MutableMap<Word>::ERASED}} {}

  void clear() override { map_.clear_async(); }

  // `insert` keeps a key's old value, for which it needs one atomic where `insert_or_assign` needs two.
  Call bind_put(const Word* keys, const Word* values, std::size_t count) override {
    return [this, count, pairs = cuco_pairs(keys, values)] { map_.insert(pairs, pairs + count); };
  }

  Call bind_merge(const Word* keys, const Word* values, std::size_t count) override {
    return [this, count, pairs = cuco_pairs(keys, values)] {
      map_.insert_or_apply(pairs, pairs + count, cuco::reduce::plus{});
    };
  }

  Call bind_remove(const Word* keys, std::size_t count) override {
    return [this, keys, count] { map_.erase(keys, keys + count); };
  }

  Call bind_get(const Word* keys, Word* values, std::size_t count) override {
    return [this, keys, values, count] { map_.find(keys, keys + count, values); };
  }

  std::size_t size() const override { return map_.size(); }

  std::size_t bytes() const override { return map_.capacity() * sizeof(Pair); }

 private:
  using Pair = cuco::pair<Word, Word>;

  KeepingPool pool_;
  cuco::static_map<Word, Word, cuco::extent<std::size_t>, cuda::thread_scope_device, cuda::std::equal_to<Word>, Probing,
                   cuco::cuda_allocator<Pair>, cuco::storage<BucketSlots>>
      map_;
};

template <class Word, class Probing, int BucketSlots> Contender<MutableMap<Word>> setting(const std::string& scheme) {
  return {"cuCollections", scheme + " " + std::to_string(Probing::cg_size) + "x" + std::to_string(BucketSlots),
          [](std::size_t keys, double slots_per_key) {
            return std::make_unique<StaticMap<Word, Probing, BucketSlots>>(std::size_t(keys * slots_per_key));
          }};
}

}  // namespace

template <class Word> std::vector<Contender<MutableMap<Word>>> cuco_mutable_maps(double slots_per_key) {
  using Hash = cuco::default_hash_function<Word>;
  constexpr int SECTOR_SLOTS = SECTOR_BYTES / sizeof(cuco::pair<Word, Word>);
  std::vector<Contender<MutableMap<Word>>> settings{
      setting<Word, cuco::double_hashing<1, Hash>, SECTOR_SLOTS>("double"),
      setting<Word, cuco::double_hashing<2, Hash>, SECTOR_SLOTS>("double"),
  };
  // Two sectors hold only four 64-bit pairs, so a longer probe may pay.
  if constexpr (sizeof(Word) == sizeof(std::uint64_t)) {
    settings.push_back(setting<Word, cuco::double_hashing<2, Hash>, 2 * SECTOR_SLOTS>("double"));
  }
  if (slots_per_key >= LEAST_LINEAR_SLOTS_PER_KEY) {
    settings.push_back(setting<Word, cuco::linear_probing<1, Hash>, 1>("linear"));
  }
  return settings;
}

template std::vector<Contender<MutableMap<std::uint32_t>>> cuco_mutable_maps(double);
template std::vector<Contender<MutableMap<std::uint64_t>>> cuco_mutable_maps(double);

}  // namespace bench
