// Passes over all of a table's buckets, a thread for each: the main ones, the sentinel bucket, then the stash's.
#pragma once
#include "layout.cuh"

EXPORTED struct ExportArguments {
  Table table;
  void *keys, *values;  // either may be null
  u64* counts;
};

template <class K, class V> DEVICE void export_pairs(const ExportArguments& a) {
  constexpr u32 SLOTS = Bucket<K, V>::SLOTS;
  const u64 index = thread_in_grid(), sentinel = a.table.main.buckets;
  Bucket<K, V> bucket;
  if (index <= sentinel) bucket = *a.table.main.at<K, V>(index);
  else if (index - sentinel - 1 < a.table.stash.buckets) bucket = *a.table.stash.at<K, V>(index - sentinel - 1);
  else bucket = {{{~0u, ~0u, ~0u, ~0u}, {~0u, ~0u, ~0u, ~0u}, {~0u, ~0u, ~0u, ~0u}, {~0u, ~0u, ~0u, ~0u}}};

  u32 held = 0;
  UNROLL
  for (u32 slot = 0; slot < SLOTS; slot++) held |= u32(bucket.key(slot) != EMPTY<K>) << slot;
  append_chosen<SLOTS>(a.counts, held, [&](u32 slot, u64 at) {
    if (a.keys) static_cast<K*>(a.keys)[at] = index == sentinel ? EMPTY<K> : bucket.key(slot);
    if (WIDTH<V> && a.values) static_cast<V*>(a.values)[at] = bucket.get(slot).value;
  });
}
SHAPE_KERNELS(export_pairs, ExportArguments, 256, 4, export_pairs)

// Counts the keys outside the stash by which candidate bucket (first, second, ...) holds them.
template <class K, class V> DEVICE void count_by_choice(const ExportArguments& a) {
  const u64 index = thread_in_grid(), sentinel = a.table.main.buckets;
  u64 counts = 0;  // a byte for each choice
  for (u32 slot = 0; index <= sentinel && slot < Bucket<K, V>::SLOTS; slot++)
    if (K key = a.table.main.at<K, V>(index)->key(slot); key != EMPTY<K>)
      counts += 1ull << 8 * (index == sentinel ? 0 : a.table.candidate_at(index, hash_of(key, a.table.seed)).choice);
  for (u32 choice = 0; choice < MAX_CHOICES; choice++) block_count(a.counts + choice, counts >> 8 * choice & 255);
}
SHAPE_KERNELS(count_by_choice, ExportArguments, 256, 4, count_by_choice)
