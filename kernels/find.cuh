// Looking keys up and erasing them. Each key costs a read of its home bucket, and of the next only if that one is
// marked: from DRAM for keys as the caller gave them, and mostly from L2 for grouped ones.
#pragma once
#include "group.cuh"
#include "locate.cuh"
#include "report.cuh"

constexpr u32 FIND_THREADS = 256;

struct FindArguments {
  Table table;
  Queries queries;
  void* out;  // may be the keys
  u64 missing;
  Report report;  // for the kernels that count
};

// Calls `action(row, key, location, value)` for each of this thread's keys. L2 serves only so many requests, whatever
// their size, so a bucket must be just one: four lanes fetch it into shared memory, where its key's lane searches it.
template <class K, class V, class Action>
DEVICE void locate_share(const Table& table, const Queries& queries, Action action) {
  constexpr u32 SETTLED = ~0u, TURN = WARP / 4;
  __shared__ SharedBuckets<K, V, FIND_THREADS> fetched;
  const K* keys = static_cast<const K*>(queries.keys);
  const Share share = share_of_thread(queries);
  // In each turn this lane fetches a part for the key of another, `TURN` lanes on from the last.
  const u32 served = computed_once(threadIdx.x / WARP * WARP + lane_index() / 4);
  const uint4* parts = computed_once(table.main.at<K, V>(0)->parts + threadIdx.x % 4);
  const u32 landing = computed_once(u32(&fetched.part(served, threadIdx.x % 4) - fetched.parts));

  K next = share.first < share.end ? __ldcs(keys + share.first) : 0;
  for (u32 row = share.first; __any_sync(ALL_LANES, row < share.end); row += share.step) {
    const K key = next;
    if (row + share.step < share.end) next = __ldcs(keys + row + share.step);
    const Hash hash = hash_of(key, table.seed);
    Location<K, V> where = {};
    V value = {};
    u32 at = row < share.end ? first_bucket(table, key, hash) : SETTLED;
    // Grouped keys leave L1 to the marks, unless they repeat: one slice of L2 would have to serve all of a heavy key.
    const bool through_l1 =
        !queries.run_starts || __any_sync(ALL_LANES, __shfl_xor_sync(ALL_LANES, at, 1) == at && at != SETTLED);
    for (u32 choice = 1; choice == 1 || __any_sync(ALL_LANES, at != SETTLED); choice++) {
      UNROLL
      for (u32 turn = 0; turn < WARP; turn += TURN) {
        u32 bucket = __shfl_sync(ALL_LANES, at, served + turn);
        const uint4* part = computed_once(parts + u64(bucket) * 4);
        if (bucket != SETTLED) fetch_bucket_part(fetched.parts + landing + turn * 4, part, through_l1);
      }
      await_bucket_parts();
      __syncwarp();
      if (u32 searched = at; searched != SETTLED) {
        at = SETTLED;
        if (int slot = fetched.keys(threadIdx.x).slot_of(stored_key(key)); slot >= 0) {
          where = {table.main.at<K, V>(searched), slot, false};
          value = fetched.get(threadIdx.x, slot).value;
        } else if (key != EMPTY<K> && (choice < table.choices || table.stash.buckets) &&
                   is_marked(table.main.marks, searched)) {
          if (choice < table.choices) at = table.next_bucket(searched, hash);
          else if (where = locate_in_stash<K, V>(table, key, hash); where.bucket)
            value = where.bucket->get(where.slot).value;
        }
      }
      __syncwarp();
    }
    if (row < share.end) action(row, key, where, value);
  }
}

template <class K, class V> DEVICE void find_values(const FindArguments& a) {
  locate_share<K, V>(a.table, a.queries, [&](u32 row, K, Location<K, V> at, V value) {
    __stcs(static_cast<V*>(a.out) + row, at.bucket ? value : V(a.missing));
  });
}
MAP_KERNELS(find_values, FindArguments, FIND_THREADS, 8, find_values)

template <class K, class V> DEVICE void find_presence(const FindArguments& a) {
  locate_share<K, V>(a.table, a.queries,
                     [&](u32 row, K, Location<K, V> at, V) { static_cast<u8*>(a.out)[row] = at.bucket != nullptr; });
}
SHAPE_KERNELS(find_presence, FindArguments, FIND_THREADS, 6, find_presence)

// Counts the rows whose key the table has.
template <class K, class V> DEVICE void count_present(const FindArguments& a) {
  u32 present = 0;
  locate_share<K, V>(a.table, a.queries, [&](u32, K, Location<K, V> at, V) { present += at.bucket != nullptr; });
  block_count(&a.report.status->keys, present);
  a.report.finish();
}
SHAPE_KERNELS(count_present, FindArguments, FIND_THREADS, 6, count_present)

// Of the threads that find one key, only one wins the swap.
template <class K, class V> DEVICE void erase(const FindArguments& a) {
  u32 erased = 0;
  locate_share<K, V>(a.table, a.queries, [&](u32, K key, Location<K, V> at, V) {
    if (!at.bucket || atomicCAS(&at.bucket->key(at.slot), stored_key(key), EMPTY<K>) == EMPTY<K>) return;
    erased++;
    if (at.stashed) atomicAdd(&a.report.status->stashed, 1u);
  });
  block_count(&a.report.status->keys, erased);
  a.report.finish();
}
SHAPE_KERNELS(erase, FindArguments, FIND_THREADS, 6, erase)
