// Reduces a batch to one row per key, under an order-independent rule. `First` and `Last` become such rules by taking
// the minimum or maximum of the key's row numbers.
//
// Here the batch is read once. Each block keeps the keys that it meets first in shared memory, the next ones meet in a
// scratch table that fits L2, and the rest are left over. A frequent key is met early, so it is caught early.
#pragma once
#include "../../primitives/report.cuh"
#include "reduced.cuh"
#include "reduction_table.cuh"

EXPORTED constexpr u32 REDUCE_THREADS = 1024, REDUCE_ITEMS = 4, COLLECT_THREADS = 256, COLLECT_ITEMS = 8;

EXPORTED struct ReduceArguments {
  Batch batch;
  void* scratch;
  ReductionLayout scratch_layout, cache;
  PairList leftover;  // shares no key with the scratch table, but may contain duplicates
  Reduced out;
  Report report;
  u64 seed;
  Rule rule;

  template <class K, class V> DEVICE ReductionTable<K, V, Space::Global> table(Rule by) const {
    return {scratch, scratch_layout, seed, by};
  }
};

template <class K, class V> DEVICE void clear_scratch(const ReduceArguments& a) {
  a.table<K, V>(a.rule).clear(thread_in_grid(), gridDim.x * blockDim.x);
}
SHAPE_KERNELS(clear_scratch, ReduceArguments, 256, 8, clear_scratch)

// One warp's appends to the list of leftover rows. The list's one counter could not keep up with an atomic for each, so
// a warp that has had many rows reserves room for more.
struct LeftoverWriter {
  u32 next = 0, spare = 0, reserved = 0;

  // Returns whether the list had room.
  template <class K, class V, u32 ITEMS>
  DEVICE bool append(const PairList& list, const Pair<K, V> (&pairs)[ITEMS], u32 chosen) {
    const u32 count = warp_sum(__popc(chosen)), more = count > spare ? count - spare + least(reserved / 8, 512u) : 0;
    const u32 fresh = more ? warp_reserve(list.len, more) : 0;
    if (fresh + more > list.room) return spare = 0, false;
    store_chosen<ITEMS>(0u, chosen,
                        [&](u32 item, u32 at) { list.set(at < spare ? next + at : fresh + at - spare, pairs[item]); });
    next = more ? fresh + count - spare : next + count;
    spare += more - count;
    reserved += more;
    return true;
  }

  // Fills the spare room with rows that change nothing: the last key again, with the neutral value.
  template <class K, class V> DEVICE void pad(const PairList& list, Rule rule) const {
    __syncwarp();
    for (u32 at = lane_index(); at < spare; at += WARP)
      list.set<K, V>(next + at, {load_fresh(static_cast<const K*>(list.keys) + next - 1), neutral<V>(rule)});
  }
};

// A warp stops once `leftover` has overflowed, since the result is then of no use.
template <class K, class V> DEVICE void reduce_rows_by(const Rule rule, const ReduceArguments& a) {
  constexpr u32 ITEMS = REDUCE_ITEMS, ROUND = ITEMS * REDUCE_THREADS;
  const ReductionTable<K, V, Space::Shared> cache = {dynamic_shared_memory(), a.cache, a.seed, rule};
  cache.clear(threadIdx.x, REDUCE_THREADS);
  __syncthreads();
  LeftoverWriter leftover;
  // Returns whether to go on.
  auto pass_on = [&](const Pair<K, V>(&pairs)[ITEMS], u32 open) {
    if (!__any_sync(ALL_LANES, open)) return true;
    open = a.table<K, V>(rule).add_all(pairs, open);
    return !__any_sync(ALL_LANES, open) || leftover.append(a.leftover, pairs, open);
  };

  const u32 rounds = (a.batch.rows + ROUND - 1) / ROUND;
  for (u32 round = blockIdx.x; round < rounds; round += gridDim.x) {
    // The greatest row number is met first from the end, and then most rows need no atomic.
    const u32 first = (rule == Rule::Max ? rounds - 1 - round : round) * ROUND;
    const u32 count = rows_of_thread<REDUCE_THREADS>(a.batch.rows - first);
    Pair<K, V> pairs[ITEMS] = {};
    load_rows<REDUCE_THREADS, true>(pairs, a.batch, first + threadIdx.x, count);
    u32 open = 0;
    // Sorted keys soon fill the cache, and then a warp's lanes would all queue for one slot in L2.
    const bool crowded =
        __popc(__ballot_sync(ALL_LANES, pairs[0].key == __shfl_xor_sync(ALL_LANES, pairs[0].key, 1))) >=
        (a.cache.copies < 8 ? 4 : WARP - 4);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      const bool active = crowded ? combine_in_warp(rule, pairs[item], item < count) : item < count;
      open |= u32(cache.add(pairs[item], active).slot == cache.NO_SLOT && active) << item;
    }
    if (!pass_on(pairs, open)) break;
  }
  __syncthreads();

  for (u32 first = threadIdx.x; first - threadIdx.x < cache.slots(); first += ROUND) {
    Pair<K, V> pairs[ITEMS] = {};
    if (!pass_on(pairs, cache.get_all(pairs, first, REDUCE_THREADS))) break;
  }
  leftover.pad<K, V>(a.leftover, rule);
}

template <class K, class V> DEVICE void reduce_rows(const ReduceArguments& a) {
  with_constant<V>(a.rule, [&](Rule rule) INLINED { reduce_rows_by<K, V>(rule, a); });
  a.report.finish();
}
SHAPE_KERNELS(reduce_rows, ReduceArguments, REDUCE_THREADS, 1, reduce_rows)

// Writes the scratch table's pairs to `out`. A warp takes consecutive slots.
template <class K, class V> DEVICE void collect_scratch(const ReduceArguments& a) {
  Pair<K, V> pairs[COLLECT_ITEMS] = {};
  const u32 first = (thread_in_grid() - lane_index()) * COLLECT_ITEMS + lane_index();
  a.out.append(pairs, a.table<K, V>(a.rule).get_all(pairs, first, WARP));
  a.report.finish();
}
SHAPE_KERNELS(collect_scratch, ReduceArguments, COLLECT_THREADS, 4, collect_scratch)
