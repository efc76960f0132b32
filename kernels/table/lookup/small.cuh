// Many lookups in a small table. Each block copies the table's pairs to shared memory, where a lookup is far cheaper
// than in L1, and then streams through its share of the keys. Keys and answers are each moved once.
#pragma once
#include "../write/reduction_table.cuh"

EXPORTED constexpr u32 FIND_SMALL_THREADS = 1024, FIND_SMALL_ITEMS = 8;

EXPORTED struct FindSmallArguments {
  Table table;
  ReductionLayout copy;  // it has more slots than the table
  const void* keys;
  void* out;  // may alias the keys
  u64 missing;
  u32 rows;
};

template <class K, class V>
DEVICE void copy_pairs(const BucketArray& from, u32 buckets, const ReductionTable<K, V, Space::Shared>& to) {
  constexpr u32 SLOTS = Bucket<K, V>::SLOTS;
  for (u32 slot = threadIdx.x; slot < buckets * SLOTS; slot += blockDim.x) {
    const Pair<K, V> pair = from.at<K, V>(slot / SLOTS)->get(slot % SLOTS);
    const bool is_sentinel = slot / SLOTS == from.buckets;
    if (pair.key != EMPTY<K>) to.values()[to.find_or_claim(is_sentinel ? EMPTY<K> : pair.key).slot] = pair.value;
  }
}

template <class K, class V> DEVICE void find_small(const FindSmallArguments& a) {
  constexpr u32 ITEMS = FIND_SMALL_ITEMS, ROUND = ITEMS * FIND_SMALL_THREADS;
  const ReductionTable<K, V, Space::Shared> copy = {dynamic_shared_memory(), a.copy, a.table.seed, Rule::Sum};
  copy.clear(threadIdx.x, FIND_SMALL_THREADS);
  __syncthreads();
  copy_pairs(a.table.main, a.table.main.buckets + 1, copy);
  copy_pairs(a.table.stash, a.table.stash.buckets, copy);
  __syncthreads();

  for (u32 first = blockIdx.x * ROUND + threadIdx.x; first - threadIdx.x < a.rows; first += gridDim.x * ROUND) {
    K keys[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (u32 row = first + item * FIND_SMALL_THREADS; row < a.rows)
        keys[item] = __ldcs(static_cast<const K*>(a.keys) + row);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      const u32 row = first + item * FIND_SMALL_THREADS, slot = row < a.rows ? copy.find(keys[item]) : copy.NO_SLOT;
      reconverge();
      if (row < a.rows) static_cast<V*>(a.out)[row] = slot == copy.NO_SLOT ? V(a.missing) : copy.values()[slot];
    }
  }
}
KERNEL(find_small_4_4, FindSmallArguments, FIND_SMALL_THREADS, 1, find_small<u32, u32>)
WIDE_MAP_KERNELS(find_small, FindSmallArguments, FIND_SMALL_THREADS, 1, find_small)
