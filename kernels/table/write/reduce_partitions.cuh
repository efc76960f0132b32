// Reduces a partitioned batch, each partition in the shared memory of one block. The rows are read once.
#pragma once
#include "reduced.cuh"
#include "reduction_table.cuh"

EXPORTED constexpr u32 PARTITION_THREADS = 512, PARTITION_BLOCKS = 3;

EXPORTED struct ReducePartitionsArguments {
  Bins partitions;  // counted, without gaps
  Reduced out;
  PairList leftover;  // shares no key with `out`, but may contain duplicates
  u64 seed;
  ReductionLayout layout;
  u32 slice_rows;
  Rule rule;
};

// One block per partition. A partition longer than `slice_rows` is cut into slices at the multiples of `slice_rows`.
// The grid has an extra block per multiple, which takes the slice that starts there.
template <class K, class V> DEVICE void reduce_partitions(const ReducePartitionsArguments& a) {
  constexpr u32 ITEMS = 4;
  auto table_by = [&](Rule rule) {
    const ReductionLayout layout = {a.layout.buckets, a.layout.probes, 1};
    return ReductionTable<K, V, Space::Shared>{dynamic_shared_memory(), layout, a.seed, rule};
  };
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

  with_constant<V>(a.rule, [&](Rule rule) INLINED {
    const auto table = table_by(rule);
    table.clear(threadIdx.x, PARTITION_THREADS);
    __syncthreads();
    for (; first < end; first += ITEMS * PARTITION_THREADS) {
      Pair<K, V> pairs[ITEMS] = {};
      const u32 count = rows_of_thread<PARTITION_THREADS>(end - first);
      load_rows<PARTITION_THREADS>(pairs, bins.at<K, V>(0) + first + threadIdx.x, count);
      UNROLL
      for (u32 item = 0; item < ITEMS; item++) {
        const bool active = combine_in_warp(rule, pairs[item], item < count);
        if (table.add(pairs[item], active).slot == table.NO_SLOT && active) a.leftover.push(pairs[item]);
      }
    }
  });
  __syncthreads();

  const auto table = table_by(a.rule);
  for (u32 slot = threadIdx.x; slot - threadIdx.x < table.slots(); slot += ITEMS * PARTITION_THREADS) {
    Pair<K, V> pairs[ITEMS] = {};
    const u32 held = table.get_all(pairs, slot, PARTITION_THREADS);
    if (sliced) append_chosen<ITEMS>(a.leftover.len, held, [&](u32 item, u32 at) { a.leftover.set(at, pairs[item]); });
    else a.out.append(pairs, held);
  }
}
SHAPE_KERNELS(reduce_partitions, ReducePartitionsArguments, PARTITION_THREADS, PARTITION_BLOCKS, reduce_partitions)
