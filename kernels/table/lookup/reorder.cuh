// The first and the last pass of a lookup or an erase in a table that is larger than L2. `reorder` sorts each tile of
// keys by the region of the table that they hash to, so that the middle pass can go through the table region by
// region, each while it is in L2. `restore_order` puts the answers back in the caller's order. Each pass reads and
// writes a key or an answer, and moves 14 bits a row to note its place.
#pragma once
#include "../../primitives/tile.cuh"
#include "../sample.cuh"

constexpr u32 REORDER_THREADS = 512;

// Keys, either as the caller gave them or reordered.
EXPORTED struct Queries {
  const void* keys;
  void* reordered;
  // Skewed keys are faster as they are. If `reorder` finds them so, it sets `verdict` to `skewed`, a random number, and
  // stops. The word needs no clearing: should it hold that number already, the keys merely stay in the given order.
  u32* verdict;
  u32 skewed;
  u16* run_starts;  // where region r starts in tile t, at r * tiles + t, for r up to `regions`; null if not reordered
  u32 rows, tile_rows, tiles, regions;
  // Work split of the middle pass. A cell is a thread's room for one key, and each thread has `thread_cells` of them. A
  // run (one region's keys in one tile) gets `run_cells` cells, and takes several turns if it is longer. Each region
  // gets `region_blocks` blocks.
  u32 thread_cells, run_cells, region_blocks;
  u64 runs_per_cell, regions_per_block;  // 2^44 / run_cells and 2^44 / region_blocks, rounded up

  DEVICE bool in_given_order() const { return !run_starts || __ldg(verdict) == skewed; }
  DEVICE u32 rows_in_tile(u32 tile) const { return least(rows - tile * tile_rows, tile_rows); }
};

// The positions of one thread's rows in their reordered tile, bit-packed.
template <u32 ITEMS> struct Places {
  static constexpr u32 BITS = 13, WORDS = (ITEMS * BITS + 31) / 32;
  static_assert(ITEMS * REORDER_THREADS <= 1u << BITS);
  u32 words[WORDS + 1] = {};

  DEVICE void set(u32 item, u32 place) {
    u64 bits = u64(place) << item * BITS % 32;
    words[item * BITS / 32] |= bits;
    words[item * BITS / 32 + 1] |= bits >> 32;
  }

  DEVICE u32 get(u32 item) const {
    return (words[item * BITS / 32] | u64(words[item * BITS / 32 + 1]) << 32) >> item * BITS % 32 & ((1u << BITS) - 1);
  }

  // Calls `action(word, address)` for each word in use. The lanes of a warp get consecutive addresses.
  template <class Action> DEVICE void each_word(const Queries& q, u32* all, Action action) {
    const u32 used = (q.tile_rows / REORDER_THREADS * BITS + 31) / 32;
    u32* own = computed_once(all + blockIdx.x * used * REORDER_THREADS + threadIdx.x);
    UNROLL
    for (u32 word = 0; word < WORDS; word++)
      if (word < used) action(words[word], own + word * REORDER_THREADS);
  }
};

EXPORTED struct ReorderArguments {
  Queries queries;
  u32* places;  // may be null
  u64 seed;
};

// A whole tile needs no bounds checks.
template <class K, bool WHOLE> DEVICE void reorder_tile(const ReorderArguments& a, K* staged, BinCounts& bins) {
  constexpr u32 ITEMS = tile_rows(sizeof(K)) / REORDER_THREADS;
  const Queries& q = a.queries;
  const u32 first = blockIdx.x * q.tile_rows, rows = q.rows_in_tile(blockIdx.x);
  auto each_row = [&](auto action) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (u32 at = item * REORDER_THREADS + threadIdx.x; WHOLE || at < rows) action(item, at);
  };

  const K* in = computed_once(static_cast<const K*>(q.keys) + first + threadIdx.x);
  K keys[ITEMS];
  each_row([&](u32 item, u32) { keys[item] = __ldg(in + item * REORDER_THREADS); });
  bins.clear(q.regions + 1);
  if (__syncthreads_or(threadIdx.x == 0 && __ldcg(q.verdict) == q.skewed)) return;
  Ticket tickets[ITEMS];
  each_row([&](u32 item, u32) { tickets[item] = bins.take(__umulhi(hash_of(keys[item], a.seed).place, q.regions)); });
  __syncthreads();
  bins.sum(q.regions + 1);
  __syncthreads();
  Places<ITEMS> places;
  each_row([&](u32 item, u32) {
    u32 place = bins.place(tickets[item]);
    staged[place] = keys[item];
    places.set(item, place);
  });
  if (a.places) places.each_word(q, a.places, [](u32 word, u32* at) { __stcg(at, word); });
  for (u32 region = threadIdx.x; region <= q.regions; region += REORDER_THREADS)
    q.run_starts[region * q.tiles + blockIdx.x] = bins.start[region];
  __syncthreads();
  K* out = computed_once(static_cast<K*>(q.reordered) + first + threadIdx.x);
  each_row([&](u32 item, u32 at) { __stcg(out + item * REORDER_THREADS, staged[at]); });
}

template <class K> DEVICE void reorder(const ReorderArguments& a) {
  __shared__ K staged[tile_rows(sizeof(K))];
  __shared__ BinCounts bins;
  const Queries& q = a.queries;
  // An erase, which has no `places`, gains from the reordering whatever its keys.
  if (blockIdx.x == 0 && a.places &&
      are_skewed<REORDER_THREADS, K>(q.keys, q.rows, a.seed, reinterpret_cast<u32*>(staged))) {
    *q.verdict = q.skewed;
    return;
  }
  if (q.rows_in_tile(blockIdx.x) == tile_rows(sizeof(K))) reorder_tile<K, true>(a, staged, bins);
  else reorder_tile<K, false>(a, staged, bins);
}
WIDTH_KERNELS(reorder, ReorderArguments, REORDER_THREADS, 2, reorder)

EXPORTED struct RestoreOrderArguments {
  Queries queries;
  u32* places;
  void* answers;
};

template <class T> DEVICE void restore_order(const RestoreOrderArguments& a) {
  constexpr u32 ROWS = tile_rows(sizeof(T) < 4 ? 4 : sizeof(T)), ITEMS = ROWS / REORDER_THREADS;
  __shared__ T staged[ROWS];
  if (a.queries.in_given_order()) return;
  const u32 rows = a.queries.rows_in_tile(blockIdx.x);
  T* answers = static_cast<T*>(a.answers) + blockIdx.x * a.queries.tile_rows;
  Places<ITEMS> places;
  places.each_word(a.queries, a.places, [](u32& word, const u32* at) { word = __ldg(at); });
  UNROLL
  for (u32 item = 0; item < ITEMS; item++)
    if (u32 at = item * REORDER_THREADS + threadIdx.x; at < rows) staged[at] = __ldg(answers + at);
  __syncthreads();
  UNROLL
  for (u32 item = 0; item < ITEMS; item++)
    if (u32 at = item * REORDER_THREADS + threadIdx.x; at < rows) __stcg(answers + at, staged[places.get(item)]);
}
WIDTH_KERNELS(restore_order, RestoreOrderArguments, REORDER_THREADS, 3, restore_order)
KERNEL(restore_order_1, RestoreOrderArguments, REORDER_THREADS, 3, restore_order<u8>)

// A cell's next row, and how many rows its run has from there on.
struct Share {
  u32 row;
  int left;
};

// Assigns each of this thread's cells its rows. A warp's cells are consecutive. Without reordering, a cell has one row.
template <u32 THREADS, u32 ITEMS> DEVICE void deal_cells(const Queries& q, bool as_given, Share (&shares)[ITEMS]) {
  const u32 region = as_given ? 0 : blockIdx.x * q.regions_per_block >> 44;
  const u32 block = blockIdx.x - region * q.region_blocks;
  const u32 first = (block * (THREADS / WARP) + warp_index()) * q.thread_cells * WARP + lane_index();
  if (as_given) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      shares[item] = {first + item * WARP, item < q.thread_cells && first + item * WARP < q.rows};
    return;
  }
  const u16 *starts = computed_once(q.run_starts + region * q.tiles), *ends = computed_once(starts + q.tiles);
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) {
    // A cell beyond the last tile lies beyond the end of any run.
    u32 cell = first + item * WARP, tile = cell * q.runs_per_cell >> 44, inside = least(tile, q.tiles - 1);
    u32 place = __ldg(starts + inside) + (tile == inside ? cell - tile * q.run_cells : q.tile_rows);
    shares[item] = {tile * q.tile_rows + place, int(__ldg(ends + inside) - place)};
  }
}
