// The partition pass. In: a batch, or the bins of an earlier pass. Out: the same rows in finer bins, in no order.
// Each row is read once and written once. A tile's rows for one bin are written as one contiguous run.
#pragma once
#include "../../primitives/tile.cuh"
#include "rows.cuh"

// Shared memory has room for four blocks, and their threads need 64 registers.
constexpr u32 WRITE_THREADS = 256, WRITE_BLOCKS = 4;
// When `split` runs as a kernel of its own, it is faster with more threads and fewer rows per thread.
constexpr u32 SPLIT_THREADS = 1024;

EXPORTED struct SplitArguments {
  Batch batch;  // the input if `input.rows` is null
  Bins input, out;
  PairList overflow;  // takes the rows for which their bin has no room
  u32* stop;          // set by a full overflow list or another kernel, to abandon the write
  u64 seed;
  // A key's partition is its hash scaled to `partitions`, and its bin in `out` is `partition >> shift`. Each input bin
  // feeds `fanout` output bins.
  u32 partitions, shift, fanout;
  u32 most_in_tile;  // unless 0, a tile with more rows for one bin sets `stop`: its keys are skewed

  template <class K> DEVICE u32 bin_of(K key) const { return __umulhi(hash_of(key, seed).place, partitions) >> shift; }
};

// The rows that one block splits.
struct Tile {
  u32 bin, first, rows;
};

template <u32 ROWS> DEVICE Tile tile_from(u32 bin, u32 first, u32 end) {
  return {bin, first, first < end ? least(end - first, ROWS) : 0};
}

template <u32 ROWS> DEVICE Tile tile_of_block(const SplitArguments& a) {
  u32 first = blockIdx.x * ROWS;
  if (!a.input.rows) return tile_from<ROWS>(0, first, a.batch.rows);
  if (!a.input.starts) {
    u32 tiles = (a.input.room + ROWS - 1) / ROWS, bin = blockIdx.x / tiles;
    return tile_from<ROWS>(bin, blockIdx.x % tiles * ROWS, a.input.end(bin));
  }
  // Counted bins start on tile boundaries, so this tile belongs to the last bin that starts at or before it.
  u32 started = 0;
  for (u32 bin = threadIdx.x; bin - threadIdx.x < a.input.count; bin += blockDim.x)
    started += __syncthreads_count(bin < a.input.count && a.input.starts[bin] <= first);
  return tile_from<ROWS>(started - 1, first, a.input.end(started - 1));
}

template <class K, class V> struct SplitMemory {
  static constexpr u32 ROWS = tile_rows(Row<K, V>::BYTES);
  Row<K, V> staged[ROWS];
  BinCounts bins;
  u32 offset[MAX_BINS];  // add to a row's position in `staged` to get its position in its bin
};

// A whole tile needs no bounds checks.
template <u32 THREADS, bool WHOLE, class K, class V>
DEVICE void split_rows(const SplitArguments& a, Tile tile, SplitMemory<K, V>& m) {
  constexpr u32 ITEMS = SplitMemory<K, V>::ROWS / THREADS;
  const u32 first_bin = tile.bin * a.fanout;
  auto each_row = [&](auto action) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (u32 at = item * THREADS + threadIdx.x; WHOLE || at < tile.rows) action(item, at);
  };

  Pair<K, V> pairs[ITEMS];
  const u32 own_rows = WHOLE ? ITEMS : rows_of_thread<THREADS>(tile.rows);
  if (a.input.rows) load_rows<THREADS>(pairs, a.input.at<K, V>(tile.bin, tile.first) + threadIdx.x, own_rows);
  else load_rows<THREADS>(pairs, a.batch, tile.first + threadIdx.x, own_rows);

  Ticket tickets[ITEMS];
  each_row([&](u32 item, u32) { tickets[item] = m.bins.take(a.bin_of(pairs[item].key) - first_bin); });
  if (__syncthreads_or(WHOLE && a.most_in_tile && tickets[ITEMS - 1].rank() > a.most_in_tile)) {
    *a.stop = 1;
    return;
  }

  m.bins.sum(a.fanout);
  __syncthreads();

  // The rows are staged while the atomic for this thread's first bin is under way.
  auto reserve = [&](u32 bin) {
    return bin < a.fanout && m.bins.count[bin] ? atomicAdd(a.out.cursors + first_bin + bin, m.bins.count[bin]) : 0;
  };
  u32 reserved = reserve(threadIdx.x);
  each_row([&](u32 item, u32) { m.staged[m.bins.place(tickets[item])] = Row<K, V>::of(pairs[item]); });
  for (u32 bin = threadIdx.x; bin < a.fanout; reserved = reserve(bin += THREADS))
    m.offset[bin] = reserved - m.bins.start[bin];
  __syncthreads();

  // Stores a staged row in its bin. Returns false if the bin is full.
  auto store = [&](u32 at) {
    Row<K, V> row = m.staged[at];
    u32 bin = a.bin_of(row.pair().key), place = m.offset[bin - first_bin] + at;
    if (place < a.out.room) *a.out.at<K, V>(bin, place) = row;
    return place < a.out.room;
  };
  u32 refused = 0;
  each_row([&](u32 item, u32 at) { refused |= u32(!store(at)) << item; });
  for (; refused; refused &= refused - 1)
    if (!a.overflow.push(m.staged[(__ffs(refused) - 1) * THREADS + threadIdx.x].pair())) *a.stop = 1;
}

template <u32 THREADS, class K, class V>
DEVICE void split_tile(const SplitArguments& a, Tile tile, SplitMemory<K, V>& m) {
  m.bins.clear(a.fanout);
  if (__syncthreads_or(__ldca(a.stop))) return;
  if (tile.rows == SplitMemory<K, V>::ROWS) split_rows<THREADS, true>(a, tile, m);
  else if (tile.rows) split_rows<THREADS, false>(a, tile, m);
}

template <class K, class V> DEVICE void split(const SplitArguments& a) {
  __shared__ SplitMemory<K, V> memory;
  split_tile<SPLIT_THREADS>(a, tile_of_block<SplitMemory<K, V>::ROWS>(a), memory);
}
SHAPE_KERNELS(split, SplitArguments, SPLIT_THREADS, 2, split)

// Counts each bin's rows into `out.cursors` without moving any. When the input is a batch, all tiles share the same
// cursors, so the grid may be smaller and each block counts several tiles.
template <class K, class V> DEVICE void count_bins(const SplitArguments& a) {
  constexpr u32 ROWS = SplitMemory<K, V>::ROWS, ITEMS = ROWS / WRITE_THREADS;
  __shared__ BinCounts bins;
  bins.clear(a.fanout);
  Tile tile = tile_of_block<ROWS>(a);
  const u32 first_bin = tile.bin * a.fanout;
  __syncthreads();
  for (; tile.rows; tile = tile_from<ROWS>(0, tile.first + gridDim.x * ROWS, a.input.rows ? 0 : a.batch.rows)) {
    const u32 own_rows = rows_of_thread<WRITE_THREADS>(tile.rows);
    Pair<K, V> pairs[ITEMS];
    if (a.input.rows) load_rows<WRITE_THREADS>(pairs, a.input.at<K, V>(tile.bin, tile.first) + threadIdx.x, own_rows);
    else load_rows<WRITE_THREADS>(pairs, Batch{a.batch.keys, nullptr, 0, 0, 0}, tile.first + threadIdx.x, own_rows);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (item < own_rows) atomicAdd(bins.count + a.bin_of(pairs[item].key) - first_bin, 1u);
  }
  __syncthreads();
  for (u32 bin = threadIdx.x; bin < a.fanout; bin += WRITE_THREADS)
    if (bins.count[bin]) atomicAdd(a.out.cursors + first_bin + bin, bins.count[bin]);
}
SHAPE_KERNELS(count_bins, SplitArguments, WRITE_THREADS, 6, count_bins)

EXPORTED struct StartBinsArguments {
  u32 *cursors, *starts;
  u32 count, multiple;
};

// One block turns the counts in `cursors` into start offsets, aligned to `multiple`, in both `cursors` and `starts`.
DEVICE void sum_counts(const StartBinsArguments& a) {
  constexpr u32 ITEMS = 8;
  u32 carried = 0;
  for (u32 first = threadIdx.x * ITEMS; first - threadIdx.x * ITEMS < a.count; first += blockDim.x * ITEMS) {
    u32 sizes[ITEMS], own = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      sizes[item] = first + item < a.count ? (a.cursors[first + item] + a.multiple - 1) & -a.multiple : 0;
      own += sizes[item];
    }
    Prefix<u32> prefix = block_prefix(own);
    u32 start = carried + prefix.before;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      if (first + item < a.count) a.cursors[first + item] = a.starts[first + item] = start;
      start += sizes[item];
    }
    carried += prefix.total;
  }
}
KERNEL(start_bins, StartBinsArguments, 1024, 1, sum_counts)
