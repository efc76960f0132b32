// The kernels of `in_kernel.cu` on cuCollections' device references.
#include <cuco/static_set.cuh>
#include <cuco/utility/reduction_functors.cuh>

#include "peers.cuh"
#include "rows.cuh"

namespace peers {

template <class Layout> struct MapInKernel final : Table {
  using Word = typename Layout::Word;
  using Pair = cuco::pair<Word, Word>;
  typename Layout::template Of<cuco::static_map> map;

  MapInKernel(u64 keys, double slots_per_key)
      : map{std::size_t(keys * slots_per_key), cuco::empty_key<Word>{~Word{0}}, cuco::empty_value<Word>{~Word{0}}} {}

  void clear() override { map.clear_async(); }
  u64 size() override { return map.size(); }

  void put(const Array& keys, const Array& values) override {
    const Word *key = keys.at<Word>(), *value = values.at<Word>();
    const auto reference = map.ref(cuco::insert);
    with_thread_per_row(keys.size, [=] __device__(u64 row) {
      auto own = reference;
      own.insert(Pair{key[row], value[row]});
    });
  }

  void merge(const Array& keys, const Array& values) override {
    const Word *key = keys.at<Word>(), *value = values.at<Word>();
    const auto reference = map.ref(cuco::insert_or_apply);
    with_thread_per_row(keys.size, [=] __device__(u64 row) {
      auto own = reference;
      own.insert_or_apply(Pair{key[row], value[row]}, cuco::reduce::plus{});
    });
  }

  void get(const Array& keys, const Array& answers) override {
    Word *key = keys.at<Word>(), *answer = answers.at<Word>();
    const auto reference = map.ref(cuco::find);
    with_thread_per_row(keys.size, [=] __device__(u64 row) {
      const auto found = reference.find(key[row]);
      answer[row] = found == reference.end() ? ~Word{0} : (*found).second;
    });
  }
};

/// Every key has the value 0.
template <class Layout> struct SetInKernel final : Table {
  using Word = typename Layout::Word;
  cuco::static_set<Word, cuco::extent<std::size_t>, cuda::thread_scope_device, cuda::std::equal_to<Word>,
                   typename Layout::Probing, cuco::cuda_allocator<Word>, typename Layout::Storage>
      set;

  SetInKernel(u64 keys, double slots_per_key)
      : set{std::size_t(keys * slots_per_key), cuco::empty_key<Word>{~Word{0}}} {}

  void clear() override { set.clear_async(); }
  u64 size() override { return set.size(); }

  void put(const Array& keys, const Array&) override {
    const Word* key = keys.at<Word>();
    const auto reference = set.ref(cuco::insert);
    with_thread_per_row(keys.size, [=] __device__(u64 row) {
      auto own = reference;
      own.insert(key[row]);
    });
  }

  void get(const Array& keys, const Array& answers) override {
    Word *key = keys.at<Word>(), *answer = answers.at<Word>();
    const auto reference = set.ref(cuco::contains);
    with_thread_per_row(keys.size,
                        [=] __device__(u64 row) { answer[row] = reference.contains(key[row]) ? 0 : ~Word{0}; });
  }
};

}  // namespace peers

/// With one thread a key, a probe reads one slot or up to a sector.
std::vector<Setting> in_kernel_settings() {
  using namespace peers;
  std::vector<Setting> all;
  add<SetInKernel, Linear<1, 1>, Linear<1, 4>, Double<1, 4>, Double<1, 8>>(all, "32-bit set in a kernel");
  add<SetInKernel, Linear<1, 1, u64>, Double<1, 4, u64>>(all, "64-bit set in a kernel");
  add<MapInKernel, Linear<1, 1>, Double<1, 2>, Double<1, 4>>(all, "32-bit map in a kernel");
  add<MapInKernel, Linear<1, 1, u64>, Double<1, 2, u64>>(all, "64-bit map in a kernel");
  return all;
}
