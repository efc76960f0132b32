// Prefilters a skewed batch when only each key's first (or last) row matters. `note_window` records the keys of the
// first (or last) rows, the window, in an array that stays in L2. `prefilter_rows` drops those keys' rows outside the
// window. It reads each key once, probes the array once per key, and writes the rows that remain.
#pragma once
#include "rows.cuh"

EXPORTED constexpr u32 PREFILTER_THREADS = 256, PREFILTER_ITEMS = 8;

EXPORTED struct PrefilterArguments {
  Batch batch;
  PairList out;
  void* noted;      // one slot per window row, initially empty; on a collision any one key stays
  u32* duplicates;  // how many of the window's rows found their key noted
  u64 seed;
  u32 window_start, window_rows;

  template <class K> DEVICE K* place_of(K key) const {
    return static_cast<K*>(noted) + __umulhi(hash_of(key, seed).place, window_rows);
  }
};

template <class K> DEVICE void note_window(const PrefilterArguments& a) {
  bool duplicates = false;
  if (thread_in_grid() < a.window_rows) {
    K key = a.batch.key<K>(a.window_start + thread_in_grid());
    // A stale read only makes the count too low. Bypassing L1 would make a frequent key's rows queue for its slot.
    duplicates = __ldca(a.place_of(key)) == key;
    if (!duplicates) __stcg(a.place_of(key), key);
  }
  if (u32 count = __syncthreads_count(duplicates); threadIdx.x == 0) atomicAdd(a.duplicates, count);
}
WIDTH_KERNELS(note_window, PrefilterArguments, 1024, 2, note_window)

template <class K, class V> DEVICE void prefilter_rows(const PrefilterArguments& a) {
  const u32 first = blockIdx.x * PREFILTER_THREADS * PREFILTER_ITEMS + threadIdx.x;
  K keys[PREFILTER_ITEMS];
  UNROLL
  for (u32 item = 0; item < PREFILTER_ITEMS; item++)
    keys[item] =
        __ldcs(static_cast<const K*>(a.batch.keys) + least(first + item * PREFILTER_THREADS, a.batch.rows - 1));
  u32 kept = 0;
  UNROLL
  for (u32 item = 0; item < PREFILTER_ITEMS; item++) {
    const u32 row = first + item * PREFILTER_THREADS;
    const bool noted = __ldg(a.place_of(keys[item])) == keys[item] && keys[item] != EMPTY<K>;
    kept |= u32(row < a.batch.rows && (!noted || row - a.window_start < a.window_rows)) << item;
  }
  append_chosen<PREFILTER_ITEMS>(a.out.len, kept, [&](u32 item, u32 at) {
    a.out.set<K, V>(at, {keys[item], a.batch.value<V>(first + item * PREFILTER_THREADS)});
  });
}
SHAPE_KERNELS(prefilter_rows, PrefilterArguments, PREFILTER_THREADS, 6, prefilter_rows)
