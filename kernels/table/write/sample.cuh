// Samples a few thousand rows for duplicates, to stop early a large write that assumes distinct keys.
#pragma once
#include "rows.cuh"

EXPORTED struct SampleArguments {
  Batch batch;
  void* seen;  // a hash set of `2 * samples` slots, initially empty
  u32 *stop, *duplicates;
  u64 seed;
  u32 samples;
};

// The sample consists of short runs from all over the batch. A duplicate sets `stop` and `duplicates`.
template <class K> DEVICE void sample(const SampleArguments& a) {
  constexpr u32 RUN = 8;
  const u32 index = thread_in_grid(), stretch = a.batch.rows / (a.samples / RUN);
  if (index >= a.samples) return;
  K key = a.batch.key<K>(index / RUN * stretch + __umulhi(hash_of(index / RUN, a.seed).place, stretch - RUN + 1) +
                         index % RUN);
  for (u32 slot = __umulhi(hash_of(key, a.seed).place, 2 * a.samples);;
       slot = slot + 1 < 2 * a.samples ? slot + 1 : 0) {
    K found = atomicCAS(static_cast<K*>(a.seen) + slot, EMPTY<K>, key);
    if (found == EMPTY<K>) return;
    if (found == key) break;
  }
  *a.stop = *a.duplicates = 1;
}
WIDTH_KERNELS(sample, SampleArguments, 256, 8, sample)
