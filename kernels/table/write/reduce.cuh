// Reduces a batch to one row per key, under an order-independent rule. `First` and `Last` become such rules by taking
// the minimum or maximum of the key's row numbers.
//
// Here each block gathers what it can in shared memory, and the rest meets in one scratch table. The batch is read
// once. That suits few keys, or few rows; reduce_partitions.cuh is for many of both.
#pragma once
#include "combine.cuh"

EXPORTED constexpr u32 REDUCE_THREADS = 1024, REDUCE_ITEMS = 4;

// Aligned so that one access reads both key and value.
template <class K, class V> struct alignas(2 * (sizeof(K) < sizeof(V) ? sizeof(V) : sizeof(K))) Slot {
  K key;
  V value;
};
template <class K> struct Slot<K, None> {
  K key;
};

// Linear probing in global memory, with an extra slot at the end for the key of all ones.
EXPORTED struct ScratchTable {
  void* slots;
  u32* taken;  // the slots in use, up to `limit` of them
  u32* len;
  u32 size, limit;
  u32 patience;  // a search of this many steps declares the table overfull; 0 if it has room for every row
  u64 seed;
  Rule rule;

  template <class K, class V> DEVICE Slot<K, V>* at(u32 slot) const { return static_cast<Slot<K, V>*>(slots) + slot; }
  template <class K> DEVICE u32 home(K key) const {
    return key == EMPTY<K> ? size : __umulhi(hash_of(key, seed).place, size);
  }
  DEVICE bool overfull() const { return load_fresh(len) > limit; }

  // `seen` is a possibly stale copy of the key's home slot. Returns the slot plus one if the key is new, else 0.
  template <class K, class V> DEVICE u32 add(Pair<K, V> pair, Slot<K, V> seen) const {
    K key = stored_key(pair.key);
    for (u32 slot = home(pair.key), probes = 1;; slot = slot + 1 < size ? slot + 1 : 0, seen = *at<K, V>(slot)) {
      if (++probes == patience) return atomicMax(len, limit + 1), 0;
      if (seen.key == EMPTY<K>) seen.key = atomicCAS(&at<K, V>(slot)->key, EMPTY<K>, key);
      if (seen.key != EMPTY<K> && seen.key != key) continue;
      if constexpr (WIDTH<V>) combine_atomically(rule, &at<K, V>(slot)->value, seen.value, pair.value);
      return seen.key == EMPTY<K> ? slot + 1 : 0;
    }
  }

  // Appends the new slots that `add` returned to `taken`, with one atomic per warp.
  template <u32 ITEMS> DEVICE void list(const u32 (&added)[ITEMS]) const {
    u32 own = 0;
    UNROLL
    for (u32 slot : added) own += slot != 0;
    if (!__any_sync(ALL_LANES, own)) return;
    u32 running = warp_running_sum(own);
    u32 index =
        __shfl_sync(ALL_LANES, lane_index() == WARP - 1 ? atomicAdd(len, running) : 0, WARP - 1) + running - own;
    UNROLL
    for (u32 slot : added)
      if (slot && index < limit) taken[index++] = slot - 1;
  }
};

// Where the reduced pairs go.
EXPORTED struct Reduced {
  PairList list;
  // If `value_bytes` is not 0, the reduced values are row numbers, and the list gets those rows' values from `source`.
  // Fetching them here hides the random reads behind other work.
  Batch source;
  u32 value_bytes;

  template <class K, class V> DEVICE void set(u32 at, Pair<K, V> pair) const {
    if constexpr (WIDTH<V> == 4) {
      if (value_bytes == 4) return list.set<K, u32>(at, {pair.key, source.value<u32>(pair.value)});
      if (value_bytes == 8) return list.set<K, u64>(at, {pair.key, source.value<u64>(pair.value)});
    }
    list.set(at, pair);
  }
};

EXPORTED struct ReduceArguments {
  ScratchTable table;
  Batch batch;
  Reduced out;
  SharedLayout cache;
  u32 cache_probes;
};

template <class K, class V> DEVICE void clear_scratch(const ReduceArguments& a) {
  if (thread_in_grid() == 0) *a.table.len = 0;
  if (thread_in_grid() > a.table.size) return;
  auto* slot = a.table.at<K, V>(thread_in_grid());
  slot->key = EMPTY<K>;
  if constexpr (WIDTH<V>) slot->value = neutral<V>(a.table.rule);
}
SHAPE_KERNELS(clear_scratch, ReduceArguments, 256, 8, clear_scratch)

// Each block keeps the keys that it meets first in shared memory, and a heavy key is among those. A warp stops once the
// scratch table has more keys than its limit.
template <class K, class V> DEVICE void reduce_rows(const ReduceArguments& a) {
  constexpr u32 ITEMS = REDUCE_ITEMS, ROUND = ITEMS * REDUCE_THREADS;
  const auto cache = SharedTable<K, V>::dynamic(a.cache);
  const ScratchTable& table = a.table;
  cache.clear(table.rule);
  __syncthreads();
  // Adds the `open` pairs to the scratch table, and says whether that is overfull.
  auto pass_on = [&](Pair<K, V>(&pairs)[ITEMS], u32 open) {
    if (!__any_sync(ALL_LANES, open)) return false;
    if (__any_sync(ALL_LANES, lane_index() == 0 && table.overfull())) return true;
    Slot<K, V> seen[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (open >> item & 1) seen[item] = *table.at<K, V>(table.home(pairs[item].key));
    u32 added[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) added[item] = open >> item & 1 ? table.add(pairs[item], seen[item]) : 0;
    table.list(added);
    return false;
  };

  const u32 rounds = (a.batch.rows + ROUND - 1) / ROUND;
  for (u32 round = blockIdx.x; round < rounds; round += gridDim.x) {
    // The greatest row number is met first from the end, and then most rows need no atomic.
    const u32 first = (table.rule == Rule::Max ? rounds - 1 - round : round) * ROUND;
    const u32 count = rows_of_thread<REDUCE_THREADS>(a.batch.rows - first);
    Pair<K, V> pairs[ITEMS] = {};
    load_rows<REDUCE_THREADS>(pairs, a.batch, first + threadIdx.x, count);
    u32 open = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      const bool active = a.cache.copies >= 8 ? item < count : combine_in_warp(table.rule, pairs[item], item < count);
      open |= u32(active && !cache.add(table.rule, pairs[item], table.seed, a.cache_probes).found) << item;
    }
    if (pass_on(pairs, open)) break;
  }
  __syncthreads();

  for (u32 first = 0; first < a.cache.entries(); first += ROUND) {
    Pair<K, V> pairs[ITEMS] = {};
    u32 open = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      const u32 entry = first + item * REDUCE_THREADS + threadIdx.x;
      if (cache.holds(entry)) pairs[item] = cache.get(entry);
      open |= u32(combine_in_warp(table.rule, pairs[item], cache.holds(entry))) << item;
    }
    if (pass_on(pairs, open)) break;
  }
}
SHAPE_KERNELS(reduce_rows, ReduceArguments, REDUCE_THREADS, 1, reduce_rows)

// Writes the scratch table's pairs to `out`, which has room for exactly those.
template <class K, class V> DEVICE void collect_scratch(const ReduceArguments& a) {
  if (thread_in_grid() >= a.out.list.room) return;
  u32 slot = a.table.taken[thread_in_grid()];
  auto held = *a.table.at<K, V>(slot);
  Pair<K, V> pair = {slot == a.table.size ? EMPTY<K> : held.key, {}};
  if constexpr (WIDTH<V>) pair.value = held.value;
  a.out.set(thread_in_grid(), pair);
}
SHAPE_KERNELS(collect_scratch, ReduceArguments, 256, 8, collect_scratch)
