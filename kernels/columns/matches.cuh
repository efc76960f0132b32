// Expands each row's run into the rows of a join, in order. The codes are read twice, first to count each tile's
// matches, and the result is written once.
#pragma once
#include "runs.cuh"

// A block writes at most `MATCHES_PER_BLOCK`, so that a tile with long runs is shared among many.
EXPORTED constexpr u32 MATCH_THREADS = 256, MATCH_ITEMS = 8, MATCHES_PER_BLOCK = 16384;
constexpr u32 MATCH_TILE = MATCH_THREADS * MATCH_ITEMS;
constexpr u64 NO_MATCH = ~0ull;

EXPORTED struct MatchArguments {
  RunCode code;
  const void* codes;
  u64 rows, tiles;
  u64* tile_starts;   // each tile's matches, and then their prefix sums, followed by the total
  RowNumbers values;  // if its pointer is null, each value is its own position
  RowNumbers out_rows, out_values;
  u32 keeps_unmatched;  // whether a row without a run counts as one match, with a value of all ones

  // Reads the codes of the rows that lie `step` apart from `first` on. Returns a bit for each that has a match.
  template <class C> DEVICE u32 load_codes(u64 first, u32 step, C (&own)[MATCH_ITEMS]) const {
    const u32 count = first < rows ? least<u64>((rows - first + step - 1) / step, MATCH_ITEMS) : 0;
    const C* in = computed_once(static_cast<const C*>(codes) + first);
    u32 matched = 0;
    UNROLL
    for (u32 item = 0; item < MATCH_ITEMS; item++) own[item] = item < count ? in[item * step] : EMPTY<C>;
    UNROLL
    for (u32 item = 0; item < MATCH_ITEMS; item++) matched |= u32(own[item] != EMPTY<C>) << item;
    return keeps_unmatched ? (1u << count) - 1 : matched;
  }

  template <class C> DEVICE void load(u64 first, u32 step, Run (&runs)[MATCH_ITEMS]) const {
    C own[MATCH_ITEMS];
    const u32 matched = load_codes(first, step, own);
    UNROLL
    for (u32 item = 0; item < MATCH_ITEMS; item++) {
      runs[item] = code.decode(own[item]);
      if (matched >> item & 1 && !runs[item].count) runs[item] = {NO_MATCH, 1};
    }
  }

  DEVICE void write(u64 match, u64 row, u64 position) const {
    out_rows.set(match, row);
    out_values.set(match, values.numbers && position != NO_MATCH ? values.get(position) : position);
  }
};

template <class C> DEVICE void count_matches(const MatchArguments& a) {
  Run runs[MATCH_ITEMS];
  a.load<C>(u64(blockIdx.x) * MATCH_TILE + threadIdx.x, MATCH_THREADS, runs);
  u64 own = 0;
  UNROLL
  for (const Run& run : runs) own += run.count;
  const u64 total = block_prefix(own).total;
  if (threadIdx.x == 0) a.tile_starts[blockIdx.x] = total;
}
WIDTH_KERNELS(count_matches, MatchArguments, MATCH_THREADS, 6, count_matches)

// This and the next are for runs that all have one value, whose code is its position.
template <class C> DEVICE void count_single_matches(const MatchArguments& a) {
  __shared__ u32 total;
  C codes[MATCH_ITEMS];
  const u32 matched = a.load_codes(u64(blockIdx.x) * MATCH_TILE + threadIdx.x, MATCH_THREADS, codes);
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  if (u32 of_warp = warp_sum(__popc(matched)); lane_index() == 0) atomicAdd(&total, of_warp);
  __syncthreads();
  if (threadIdx.x == 0) a.tile_starts[blockIdx.x] = total;
}
WIDTH_KERNELS(count_single_matches, MatchArguments, MATCH_THREADS, 8, count_single_matches)

// A warp takes consecutive rows.
template <class C> DEVICE void write_single_matches(const MatchArguments& a) {
  const u64 first = (thread_in_grid() - lane_index()) * MATCH_ITEMS + lane_index(), start = a.tile_starts[blockIdx.x];
  C codes[MATCH_ITEMS];
  const u32 matched = a.load_codes(first, WARP, codes);
  const u32 before = __shfl_sync(ALL_LANES, block_prefix(u32(__popc(matched))).before, 0);
  if (!a.values.numbers && a.out_rows.width == 4 && a.out_values.width == 4) {
    u32* rows = computed_once(static_cast<u32*>(a.out_rows.numbers) + start);
    u32* values = computed_once(static_cast<u32*>(a.out_values.numbers) + start);
    return store_chosen<MATCH_ITEMS>(
        before, matched, [&](u32 item, u32 at) { rows[at] = first + item * WARP, values[at] = codes[item]; });
  }
  store_chosen<MATCH_ITEMS>(before, matched, [&](u32 item, u32 at) {
    a.write(start + at, first + item * WARP, codes[item] == EMPTY<C> ? NO_MATCH : codes[item]);
  });
}
WIDTH_KERNELS(write_single_matches, MatchArguments, MATCH_THREADS, 6, write_single_matches)

// The last of `len` ascending numbers that is at most `limit`, as the first one is.
template <class T> DEVICE T last_up_to(const u64* numbers, T len, u64 limit) {
  T at = 0;
  for (; len > 1; len -= len / 2) at += numbers[at + len / 2] <= limit ? len / 2 : 0;
  return at;
}

// The matches are cut where a tile starts, and at each multiple of `MATCHES_PER_BLOCK`. There is a block for each cut.
template <class C> DEVICE void write_matches(const MatchArguments& a) {
  __shared__ u64 first_matches[MATCH_TILE], positions[MATCH_TILE];
  const bool starts_tile = blockIdx.x < a.tiles;
  const u64 from = starts_tile ? a.tile_starts[blockIdx.x] : (blockIdx.x - a.tiles) * MATCHES_PER_BLOCK;
  const u64 tile = starts_tile ? blockIdx.x : last_up_to(a.tile_starts, a.tiles, from);
  const u64 end = least(a.tile_starts[tile + 1], (from / MATCHES_PER_BLOCK + 1) * MATCHES_PER_BLOCK);
  if (from == end || (!starts_tile && from == a.tile_starts[tile])) return;

  Run runs[MATCH_ITEMS];
  a.load<C>(tile * MATCH_TILE + threadIdx.x * MATCH_ITEMS, 1, runs);
  u64 own = 0;
  UNROLL
  for (const Run& run : runs) own += run.count;
  u64 match = a.tile_starts[tile] + block_prefix(own).before;
  UNROLL
  for (u32 item = 0; item < MATCH_ITEMS; match += runs[item++].count) {
    first_matches[threadIdx.x * MATCH_ITEMS + item] = match;
    positions[threadIdx.x * MATCH_ITEMS + item] = runs[item].start;
  }
  __syncthreads();
  // A thread's next match is often of the same row.
  u32 row = MATCH_TILE - 1;
  for (match = from + threadIdx.x; match < end; match += MATCH_THREADS) {
    if (row == MATCH_TILE - 1 || first_matches[row + 1] <= match) row = last_up_to(first_matches, MATCH_TILE, match);
    a.write(match, tile * MATCH_TILE + row, positions[row] + (match - first_matches[row]));
  }
}
WIDTH_KERNELS(write_matches, MatchArguments, MATCH_THREADS, 5, write_matches)
