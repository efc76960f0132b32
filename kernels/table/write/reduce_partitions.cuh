// Reduces a partitioned batch, each partition in the shared memory of one block. The rows are read once.
#pragma once
#include "partition.cuh"
#include "reduce.cuh"

EXPORTED constexpr u32 PARTITION_THREADS = 512, PARTITION_BLOCKS = 3;

EXPORTED struct ReducePartitionsArguments {
  Bins partitions;  // counted, without gaps
  Reduced out;
  PairList leftover;  // shares no key with `out`, but may contain duplicates
  u64 seed;
  u32 slice_rows, slots;
  Rule rule;
};

// One block per partition. A partition longer than `slice_rows` is cut into slices at the multiples of `slice_rows`.
// The grid has an extra block per multiple, which takes the slice that starts there.
template <class K, class V> DEVICE void reduce_partitions(const ReducePartitionsArguments& a) {
  constexpr u32 PROBES = 64, ITEMS = 4, OWN_SLOTS = 6;
  const auto table = SharedTable<K, V>::dynamic({a.slots, 1});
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
  for (; first < end; first += ITEMS * PARTITION_THREADS) {
    Pair<K, V> pairs[ITEMS] = {};
    const u32 count = rows_of_thread<PARTITION_THREADS>(end - first);
    load_rows<PARTITION_THREADS>(pairs, bins.at<K, V>(0) + first + threadIdx.x, count);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      const bool active = combine_in_warp(a.rule, pairs[item], item < count);
      if (active && !table.add(a.rule, pairs[item], a.seed, PROBES).found) a.leftover.push(pairs[item]);
    }
  }
  __syncthreads();

  for (u32 slot = threadIdx.x; slot - threadIdx.x <= a.slots; slot += OWN_SLOTS * PARTITION_THREADS) {
    u32 held = 0;
    UNROLL
    for (u32 own = 0; own < OWN_SLOTS; own++) held |= u32(table.holds(slot + own * PARTITION_THREADS)) << own;
    append_chosen<OWN_SLOTS>(sliced ? a.leftover.len : a.out.list.len, held, [&](u32 own, u32 at) {
      Pair<K, V> pair = table.get(slot + own * PARTITION_THREADS);
      if (sliced) a.leftover.set(at, pair);
      else a.out.set(at, pair);
    });
  }
}
SHAPE_KERNELS(reduce_partitions, ReducePartitionsArguments, PARTITION_THREADS, PARTITION_BLOCKS, reduce_partitions)
