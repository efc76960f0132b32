// The settings of cuCollections' tables.
#pragma once

#include <cuco/static_map.cuh>

#include "table.hpp"

namespace peers {

/// A setting: the probing scheme, the threads that share a key, and the slots in a bucket.
template <class Key, bool IS_LINEAR, int THREADS, int SLOTS> struct Layout {
  using Word = Key;
  using Hash = cuco::default_hash_function<Word>;
  using Probing =
      std::conditional_t<IS_LINEAR, cuco::linear_probing<THREADS, Hash>, cuco::double_hashing<THREADS, Hash>>;
  using Storage = cuco::storage<SLOTS>;
  template <template <class, class, class, cuda::thread_scope, class...> class Container> using Of =
      Container<Word, Word, cuco::extent<std::size_t>, cuda::thread_scope_device, cuda::std::equal_to<Word>, Probing,
                cuco::cuda_allocator<cuco::pair<Word, Word>>, Storage>;

  static std::string name() {
    return (IS_LINEAR ? "linear " : "double ") + std::to_string(THREADS) + "x" + std::to_string(SLOTS);
  }
};
template <int THREADS, int SLOTS, class Word = u32> using Linear = Layout<Word, true, THREADS, SLOTS>;
template <int THREADS, int SLOTS, class Word = u32> using Double = Layout<Word, false, THREADS, SLOTS>;

template <template <class> class SomeTable, class... Layouts> void add(std::vector<Setting>& all, const char* family) {
  (all.push_back(setting<SomeTable<Layouts>>(family, Layouts::name())), ...);
}

}  // namespace peers
