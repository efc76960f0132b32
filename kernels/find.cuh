// Looking keys up and erasing them. Each key costs a read of its home bucket, and of the next only if that one is
// marked: from DRAM for keys as the caller gave them, and mostly from L2 for grouped ones.
#pragma once
#include "group.cuh"
#include "locate.cuh"

#ifndef FIND_MODE
#define FIND_MODE 0
#endif
#ifndef FIND_U
#define FIND_U 1
#endif
#ifndef FIND_BLOCKS
#define FIND_BLOCKS 8
#endif
constexpr u32 FIND_THREADS = 256;

struct FindArguments {
  Table table;
  Queries queries;
  void* out;  // may be the keys
  u64 missing;
};

// Calls `action(row, location)` for each of this thread's keys.
template <class K, class V, class Action> DEVICE void locate_share(const Table& table, const Queries& queries, Action action) {
  const K* keys = static_cast<const K*>(queries.keys);
  Share share = share_of_thread(queries);
  K next = share.first < share.end ? __ldcs(keys + share.first) : 0;
  for (u32 row = share.first; row < share.end; row += share.step) {
    K key = next;
    if (row + share.step < share.end) next = __ldcs(keys + row + share.step);
    action(row, key, locate<K, V>(table, key));
  }
}

#include "find_x.cuh"

template <class K, class V> DEVICE void find_values(const FindArguments& a) {
#if FIND_MODE
  if constexpr (WIDTH<K> == 4 && WIDTH<V> == 4) return find_x(a);
#endif
  locate_share<K, V>(a.table, a.queries, [&](u32 row, K, Location<K, V> at) {
    __stcs(static_cast<V*>(a.out) + row, at.bucket ? __ldg(&at.bucket->value(at.slot)) : V(a.missing));
  });
}
MAP_KERNELS(find_values, FindArguments, FIND_THREADS, FIND_BLOCKS, find_values)

template <class K, class V> DEVICE void find_presence(const FindArguments& a) {
  locate_share<K, V>(a.table, a.queries, [&](u32 row, K, Location<K, V> at) { static_cast<u8*>(a.out)[row] = at.bucket != nullptr; });
}
SHAPE_KERNELS(find_presence, FindArguments, FIND_THREADS, 6, find_presence)

// Counts into `out[0]` the keys that the table has.
template <class K, class V> DEVICE void count_present(const FindArguments& a) {
  u32 present = 0;
  locate_share<K, V>(a.table, a.queries, [&](u32, K, Location<K, V> at) { present += at.bucket != nullptr; });
  block_count(static_cast<u32*>(a.out), present);
}
SHAPE_KERNELS(count_present, FindArguments, FIND_THREADS, 6, count_present)

// Counts into `out[0]` the keys erased, and into `out[1]` those of them that were stashed. Of the threads that find
// one key, only one wins the swap.
template <class K, class V> DEVICE void erase(const FindArguments& a) {
  u32* counts = static_cast<u32*>(a.out);
  u32 erased = 0;
  locate_share<K, V>(a.table, a.queries, [&](u32, K key, Location<K, V> at) {
    if (!at.bucket || atomicCAS(&at.bucket->key(at.slot), stored_key(key), EMPTY<K>) == EMPTY<K>) return;
    erased++;
    if (at.stashed) atomicAdd(counts + 1, 1u);
  });
  block_count(counts, erased);
}
SHAPE_KERNELS(erase, FindArguments, FIND_THREADS, 6, erase)
