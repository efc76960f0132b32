// Thinning a skewed batch of which only each key's first or last row matters. `note_window` notes the keys of a window
// at that end of the batch in an array that stays in L2, and `thin_rows` drops the other rows of those keys. The
// batch's keys are read once, with one read of the array for each, and the rows that stay are written.
#pragma once
#include "rows.cuh"

constexpr u32 THIN_THREADS = 256, THIN_ITEMS = 8;

struct ThinArguments {
  Batch batch;
  PairList out;
  void* noted;   // a key for each row of the window, at first all empty; of keys with one place, any one stays
  u32* repeats;  // how many of the window's rows found their key noted
  u64 seed;
  u32 window_start, window_rows;

  template <class K> DEVICE K* place_of(K key) const {
    return static_cast<K*>(noted) + __umulhi(hash_of(key, seed).place, window_rows);
  }
};

template <class K> DEVICE void note_window(const ThinArguments& a) {
  bool repeats = false;
  if (thread_in_grid() < a.window_rows) {
    K key = a.batch.key<K>(a.window_start + thread_in_grid());
    // A stale read only costs a count. Past L1, a heavy key's rows would queue for its place.
    repeats = __ldca(a.place_of(key)) == key;
    if (!repeats) __stcg(a.place_of(key), key);
  }
  if (u32 count = __syncthreads_count(repeats); threadIdx.x == 0) atomicAdd(a.repeats, count);
}
WIDTH_KERNELS(note_window, ThinArguments, 1024, 2, note_window)

template <class K, class V> DEVICE void thin_rows(const ThinArguments& a) {
  const u32 first = blockIdx.x * THIN_THREADS * THIN_ITEMS + threadIdx.x;
  K keys[THIN_ITEMS];
  UNROLL
  for (u32 item = 0; item < THIN_ITEMS; item++)
    keys[item] = __ldcs(static_cast<const K*>(a.batch.keys) + least(first + item * THIN_THREADS, a.batch.rows - 1));
  u32 kept = 0;
  UNROLL
  for (u32 item = 0; item < THIN_ITEMS; item++) {
    const u32 row = first + item * THIN_THREADS;
    const bool noted = __ldg(a.place_of(keys[item])) == keys[item] && keys[item] != EMPTY<K>;
    kept |= u32(row < a.batch.rows && (!noted || row - a.window_start < a.window_rows)) << item;
  }
  append_chosen<THIN_ITEMS>(a.out.len, kept, [&](u32 item, u32 at) {
    a.out.set<K, V>(at, {keys[item], a.batch.value<V>(first + item * THIN_THREADS)});
  });
}
SHAPE_KERNELS(thin_rows, ThinArguments, THIN_THREADS, 6, thin_rows)
