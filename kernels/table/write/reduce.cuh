// Reduces a batch to one row per key, under an order-independent rule. `First` and `Last` become such rules by taking
// the minimum or maximum of the key's row numbers.
//
// With few distinct keys, `reduce_rows` reads the batch once into a scratch table that stays in L2. With many, the
// batch is partitioned first, and `reduce_partitions` reduces each partition in shared memory.
#pragma once
#include "combine.cuh"
#include "partition.cuh"

EXPORTED constexpr u32 REDUCE_THREADS = 512, REDUCE_ITEMS = 4, REDUCE_BLOCKS = 3;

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
    for (u32 slot = home(pair.key);; slot = slot + 1 < size ? slot + 1 : 0, seen = *at<K, V>(slot)) {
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
};

template <class K, class V> DEVICE void clear_scratch(const ReduceArguments& a) {
  if (thread_in_grid() == 0) *a.table.len = 0;
  if (thread_in_grid() > a.table.size) return;
  auto* slot = a.table.at<K, V>(thread_in_grid());
  slot->key = EMPTY<K>;
  if constexpr (WIDTH<V>) slot->value = neutral<V>(a.table.rule);
}
SHAPE_KERNELS(clear_scratch, ReduceArguments, 256, 8, clear_scratch)

// Each block caches the first keys it meets in shared memory, which catches the frequent ones. Blocks stop once the
// table exceeds its limit. By then each block may have added one more round of keys.
template <class K, class V> DEVICE void reduce_rows(const ReduceArguments& a) {
  constexpr u32 CACHED = 1024, ITEMS = REDUCE_ITEMS, ROUND = ITEMS * REDUCE_THREADS;
  __shared__ SharedTable<K, V, CACHED> cache;
  const ScratchTable& table = a.table;
  cache.clear(table.rule);
  __syncthreads();
  u32 probes = 8;  // until the cache turns out to be crowded
  const u32 rounds = (a.batch.rows + ROUND - 1) / ROUND;
  for (u32 round = blockIdx.x; round < rounds; round += gridDim.x) {
    // For Max, go backwards: the greatest row number then comes first, and most later rows need no atomic.
    u32 first = (table.rule == Rule::Max ? rounds - 1 - round : round) * ROUND + threadIdx.x;
    Pair<K, V> pairs[ITEMS] = {};
    bool open[ITEMS], overfull = lane_index() == WARP - 1 && table.overfull();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if ((open[item] = first + item * REDUCE_THREADS < a.batch.rows))
        pairs[item] = a.batch.pair<K, V>(first + item * REDUCE_THREADS);
    if (__syncthreads_or(overfull)) return;
    Slot<K, V> seen[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      open[item] = combine_in_warp(table.rule, pairs[item], open[item]) &&
                   !cache.add(table.rule, pairs[item], table.seed, probes).found;
      if (open[item]) {
        probes = 1;
        seen[item] = *table.at<K, V>(table.home(pairs[item].key));
      }
    }
    u32 added[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) added[item] = open[item] ? table.add(pairs[item], seen[item]) : 0;
    table.list(added);
  }
  if (__syncthreads_or(lane_index() == WARP - 1 && table.overfull())) return;
  u32 added[CACHED / REDUCE_THREADS + 1], slot = threadIdx.x;
  for (u32& own : added) {
    own = cache.holds(slot) ? table.add(cache.get(slot), *table.at<K, V>(table.home(cache.get(slot).key))) : 0;
    slot += REDUCE_THREADS;
  }
  table.list(added);
}
SHAPE_KERNELS(reduce_rows, ReduceArguments, REDUCE_THREADS, REDUCE_BLOCKS, reduce_rows)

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

EXPORTED struct ReducePartitionsArguments {
  Bins partitions;  // counted, without gaps
  Reduced out;
  PairList leftover;  // shares no key with `out`, but may contain duplicates
  u64 seed;
  u32 slice_rows;
  Rule rule;
};

// One block per partition. A partition longer than `slice_rows` is cut into slices at the multiples of `slice_rows`.
// The grid has an extra block per multiple, which takes the slice that starts there.
template <class K, class V> DEVICE void reduce_partitions(const ReducePartitionsArguments& a) {
  constexpr u32 SLOTS = tile_rows(Row<K, V>::BYTES), PROBES = 64, ITEMS = 4, OWN_SLOTS = SLOTS / REDUCE_THREADS + 1;
  __shared__ SharedTable<K, V, SLOTS> table;
  const Bins& bins = a.partitions;
  const u32 slices = gridDim.x - bins.count;
  u32 bin = blockIdx.x - slices, first = blockIdx.x * a.slice_rows;
  if (blockIdx.x < slices) {
    bin = 0;
    for (u32 step = 1u << (31 - __clz(bins.count)); step; step /= 2)
      if (bin + step < bins.count && bins.starts[bin + step] < first) bin += step;
  } else {
    first = bins.starts[bin];
  }
  u32 end = bins.cursors[bin];
  const bool sliced = end - bins.starts[bin] > a.slice_rows;
  if (blockIdx.x < slices && (!sliced || first == 0)) return;
  if (sliced) end = least(end, (first / a.slice_rows + 1) * a.slice_rows);

  table.clear(a.rule);
  __syncthreads();
  for (; first < end; first += ITEMS * REDUCE_THREADS) {
    Pair<K, V> pairs[ITEMS] = {};
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (u32 row = first + item * REDUCE_THREADS + threadIdx.x; row < end) pairs[item] = bins.at<K, V>(0)[row].load();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      bool active = first + item * REDUCE_THREADS + threadIdx.x < end;
      if (sliced) active = combine_in_warp(a.rule, pairs[item], active);
      if (active && !table.add(a.rule, pairs[item], a.seed, PROBES).found) a.leftover.push(pairs[item]);
    }
  }
  __syncthreads();

  u32 held = 0;
  UNROLL
  for (u32 own = 0; own < OWN_SLOTS; own++) held |= u32(table.holds(own * REDUCE_THREADS + threadIdx.x)) << own;
  append_chosen<OWN_SLOTS>(sliced ? a.leftover.len : a.out.list.len, held, [&](u32 own, u32 at) {
    Pair<K, V> pair = table.get(own * REDUCE_THREADS + threadIdx.x);
    if (sliced) a.leftover.set(at, pair);
    else a.out.set(at, pair);
  });
}
SHAPE_KERNELS(reduce_partitions, ReducePartitionsArguments, REDUCE_THREADS, 4, reduce_partitions)
