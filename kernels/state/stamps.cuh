// When each id was last used. Stamping is one random atomic a row, and collecting reads its stamps once.
#pragma once
#include "../primitives/report.cuh"
#include "../table/write/rows.cuh"

EXPORTED struct StampArguments {
  const u32* ids;
  void* stamps;
  u8* is_last;  // may be null
  u64 rows, id_count, first;
};

DEVICE void stamp(const StampArguments& a) {
  const u64 row = thread_in_grid();
  const u32 id = row < a.rows ? a.ids[row] : EMPTY<u32>;
  if (id >= a.id_count) return;
  long long *stamp = static_cast<long long*>(a.stamps) + id, first = a.first, own = a.first + row;
  if (!a.is_last) {
    atomicMax(stamp, own);
    return;
  }
  // Whenever two rows of an id meet at its stamp, the earlier one is out.
  if (const long long other = atomicMax(stamp, own); other >= first && other != own)
    a.is_last[least(other, own) - first] = 0;
}
KERNEL(stamp, StampArguments, 256, 8, stamp)

EXPORTED constexpr u32 COLLECT_STAMPS_THREADS = 512, COLLECT_STAMPS_ITEMS = 8;

EXPORTED struct CollectStampsArguments {
  Batch stamped;  // the stamps as keys, and their ids as values
  PairList out;
  u64 from, below;
};

DEVICE void collect_stamps(const CollectStampsArguments& a) {
  const u32 first = blockIdx.x * COLLECT_STAMPS_ITEMS * COLLECT_STAMPS_THREADS + threadIdx.x;
  u64 stamps[COLLECT_STAMPS_ITEMS];
  u32 chosen = 0;
  UNROLL
  for (u32 item = 0; item < COLLECT_STAMPS_ITEMS; item++)
    stamps[item] = a.stamped.key<u64>(least(first + item * COLLECT_STAMPS_THREADS, a.stamped.rows - 1));
  UNROLL
  for (u32 item = 0; item < COLLECT_STAMPS_ITEMS; item++)
    chosen |= u32(first + item * COLLECT_STAMPS_THREADS < a.stamped.rows && stamps[item] - a.from < a.below - a.from)
              << item;
  append_chosen<COLLECT_STAMPS_ITEMS>(a.out.len, chosen, [&](u32 item, u32 at) {
    if (at < a.out.room)
      a.out.set<u64, u32>(at, {stamps[item], a.stamped.value<u32>(first + item * COLLECT_STAMPS_THREADS)});
  });
}
KERNEL(collect_stamps, CollectStampsArguments, COLLECT_STAMPS_THREADS, 3, collect_stamps)
