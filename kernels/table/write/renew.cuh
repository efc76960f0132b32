// Renews segments that erasing has worn, a block for each and a thread for each bucket. Keys move back to earlier
// candidates that have room again, and the marks are set anew. It reads each bucket twice, the second time from L2.
#pragma once
#include "direct.cuh"

EXPORTED struct RenewArguments {
  Table table;
  u32 first_segment, segments;
};

template <class K, class V> DEVICE void renew(const RenewArguments& a) {
  constexpr u32 SLOTS = Bucket<K, V>::SLOTS;
  __shared__ u32 marks[MAX_SEGMENT_BUCKETS / 32];
  const Table& table = a.table;
  const u32 first = (a.first_segment + blockIdx.x) << table.segment_bits, own = first + threadIdx.x;
  const bool has_bucket = threadIdx.x <= table.within_segment();
  Bucket<K, V>& bucket = *table.main.at<K, V>(has_bucket ? own : first);
  // A thread moves only the keys that were in its bucket before any moved, since only their values are surely written.
  const auto held = bucket.fresh_keys();
  if (threadIdx.x < MAX_SEGMENT_BUCKETS / 32) marks[threadIdx.x] = 0;
  __syncthreads();
  UNROLL
  for (u32 slot = 0; slot < SLOTS; slot++) {
    const K key = held.keys[slot];
    if (!has_bucket || key == EMPTY<K>) continue;
    const Hash hash = hash_of(key, table.seed);
    for (u32 at = table.home_bucket(hash); at != own; at = table.next_bucket(at, hash)) {
      if (claim_slot(*table.main.at<K, V>(at), {key, bucket.get(slot).value})) {
        // Another thread may claim the slot at once, so its value must have been read.
        __threadfence();
        atomicExch(&bucket.key(slot), EMPTY<K>);
        break;
      }
      set_mark(marks, at - first);
    }
  }
  __syncthreads();
  if (threadIdx.x <= table.within_segment() / 32) table.main.marks[first / 32 + threadIdx.x] = marks[threadIdx.x];
}
SHAPE_KERNELS(renew, RenewArguments, MAX_SEGMENT_BUCKETS, 2, renew)

// A thread for each slot of the stash marks its key's candidates again, if they were renewed.
template <class K, class V> DEVICE void mark_stashed(const RenewArguments& a) {
  constexpr u32 SLOTS = Bucket<K, V>::SLOTS;
  const Table& table = a.table;
  if (thread_in_grid() / SLOTS >= table.stash.buckets) return;
  const K key = table.stash.at<K, V>(thread_in_grid() / SLOTS)->key(thread_in_grid() % SLOTS);
  const Hash hash = hash_of(key, table.seed);
  if (key != EMPTY<K> && (table.home_bucket(hash) >> table.segment_bits) - a.first_segment < a.segments)
    mark_all_candidates(table, hash);
}
SHAPE_KERNELS(mark_stashed, RenewArguments, 256, 4, mark_stashed)
