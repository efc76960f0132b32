// cuCollections' tables and CUB's sort. This file takes minutes to compile, so it holds nothing else.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cuco/static_multimap.cuh>
#include <cuco/utility/reduction_functors.cuh>

#include "peers.cuh"

namespace peers {

/// While a peer lives, the card's default pool keeps its memory, as our own pool does. cuCollections allocates a
/// counter there in every call that counts, and would otherwise pay the driver for it each time.
struct Peer : Table {
  cudaMemPool_t pool{};

  Peer() {
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    keep_at_most(~u64{0});
  }

  /// Empties the pool, so that the next table's memory shows as taken from the driver.
  ~Peer() override {
    keep_at_most(0);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemPoolTrimTo(pool, 0));
  }

  void keep_at_most(u64 bytes) { CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes)); }
};

template <class Word> struct PairAt {
  const Word* keys;
  const Word* values;

  __host__ __device__ cuco::pair<Word, Word> operator()(std::size_t row) const { return {keys[row], values[row]}; }
};

/// Reads two columns as the pairs that cuCollections takes, so that both libraries work on the same arrays.
template <class Word> auto pairs(const Array& keys, const Array& values) {
  return thrust::make_transform_iterator(thrust::counting_iterator<std::size_t>{0},
                                         PairAt<Word>{keys.at<Word>(), values.at<Word>()});
}

/// `cudppHashInsert` returns no count, so its peer is the insert that makes none, and a wait.
template <class Map> void rebuild(Map& map, const Array& keys, const Array& values) {
  map.clear_async();
  map.insert_async(pairs<u32>(keys, values), pairs<u32>(keys, values) + keys.size);
  CHECK(cudaStreamSynchronize(nullptr));
}

template <class Layout> struct StaticMap final : Peer {
  typename Layout::template Of<cuco::static_map> map;

  StaticMap(u64 keys, double slots_per_key)
      : map{std::size_t(keys * slots_per_key), cuco::empty_key<u32>{~0u}, cuco::empty_value<u32>{~0u}} {}

  void build(const Array& keys, const Array& values) override { rebuild(map, keys, values); }

  void find(const Array& keys, const Array& answers) override {
    const u32* first = keys.at<u32>();
    map.find_async(first, first + keys.size, answers.at<u32>());
  }
};

/// The same map with a key reserved for erased slots.
template <class Layout> struct ErasingMap final : Peer {
  using Word = typename Layout::Word;
  typename Layout::template Of<cuco::static_map> map;

  ErasingMap(u64 keys, double slots_per_key)
      : map{std::size_t(keys * slots_per_key), cuco::empty_key<Word>{~Word{0}}, cuco::empty_value<Word>{~Word{0}},
            cuco::erased_key<Word>{~Word{1}}} {}

  void clear() override { map.clear_async(); }

  /// `insert` counts the new keys, as our `put` does. It needs one atomic where `insert_or_assign` needs two.
  void put(const Array& keys, const Array& values) override {
    map.insert(pairs<Word>(keys, values), pairs<Word>(keys, values) + keys.size);
  }

  void merge(const Array& keys, const Array& values) override {
    map.insert_or_apply(pairs<Word>(keys, values), pairs<Word>(keys, values) + keys.size, cuco::reduce::plus{});
  }

  void remove(const Array& keys) override {
    const Word* first = keys.at<Word>();
    map.erase(first, first + keys.size);
  }

  void get(const Array& keys, const Array& answers) override {
    const Word* first = keys.at<Word>();
    map.find(first, first + keys.size, answers.at<Word>());
  }

  u64 size() override { return map.size(); }
  u64 bytes() override { return map.capacity() * sizeof(cuco::pair<Word, Word>); }
};

template <class Layout> struct Multimap final : Peer {
  typename Layout::template Of<cuco::experimental::static_multimap> map;

  Multimap(u64 keys, double slots_per_key)
      : map{std::size_t(keys * slots_per_key), cuco::empty_key<u32>{~0u}, cuco::empty_value<u32>{~0u}} {}

  void build(const Array& keys, const Array& values) override { rebuild(map, keys, values); }

  u64 copy_pairs(const Array& keys, const Array& values) override {
    return map.retrieve_all(keys.at<u32>(), values.at<u32>()).first - keys.at<u32>();
  }
};

/// Its table is the sort's two output arrays. Like our insert, it spares its input.
struct SortedPairs final : Peer {
  u32 *sorted_keys = nullptr, *sorted_values = nullptr;
  // A 32-bit count selects the kernels with 32-bit offsets.
  u32 rows;

  SortedPairs(u64 pairs, double) : rows{u32(pairs)} {
    for (u32** array : {&sorted_keys, &sorted_values}) CHECK(cudaMalloc(array, rows * sizeof(u32)));
  }
  ~SortedPairs() override {
    for (u32* array : {sorted_keys, sorted_values}) CHECK(cudaFree(array));
  }

  void build(const Array& keys, const Array& values) override {
    const u32 *from_keys = keys.at<u32>(), *from_values = values.at<u32>();
    void* scratch = nullptr;
    std::size_t bytes = 0;
    const auto sort = [&] {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, from_keys, sorted_keys, from_values, sorted_values, rows);
    };
    CHECK(sort());  // Without scratch, it only says how much it needs.
    CHECK(cudaMallocAsync(&scratch, bytes, nullptr));
    CHECK(sort());
    CHECK(cudaFreeAsync(scratch, nullptr));
    CHECK(cudaStreamSynchronize(nullptr));
  }

  u64 copy_pairs(const Array& keys, const Array& values) override {
    CHECK(cudaMemcpy(keys.data, sorted_keys, rows * sizeof(u32), cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy(values.data, sorted_values, rows * sizeof(u32), cudaMemcpyDeviceToDevice));
    return rows;
  }
};

}  // namespace peers

std::vector<Setting> peer_settings() {
  using namespace peers;
  std::vector<Setting> all{setting<SortedPairs>("sort", "SortPairs")};
  // The first is the library's default. None is the best at all operations and loads.
  add<StaticMap, Linear<4, 1>, Linear<1, 1>, Double<1, 4>, Double<2, 2>, Double<2, 4>, Double<4, 2>>(all, "static_map");
  // Those that win read one or two 32-byte sectors in a probe. Two hold only four 64-bit pairs, so four may pay there.
  add<ErasingMap, Double<1, 4>, Double<2, 4>, Linear<1, 1>>(all, "32-bit map");
  add<ErasingMap, Double<1, 2, u64>, Double<2, 2, u64>, Double<2, 4, u64>, Linear<1, 1, u64>>(all, "64-bit map");
  // From the widest probe, which suffers least from repeated keys, to the narrowest. With linear probing, the runs of
  // repeated keys would merge into clusters that every insert must cross.
  add<Multimap, Double<8, 4>, Double<4, 4>, Double<8, 2>, Double<2, 4>, Double<1, 4>>(all, "static_multimap");
  return all;
}
