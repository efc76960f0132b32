// One pass of a stable radix sort, by one byte of the key. `count_digits` reads the keys, a scan turns its counts into
// places, and `move_by_digit` reads and writes keys and values once.
#pragma once
#include "../primitives/widths.cuh"

EXPORTED constexpr u32 DIGITS = 256;
constexpr u32 SORT_THREADS = 256, SORT_WARPS = SORT_THREADS / WARP;

// Keys and then values reuse the same 40 KB of shared memory, to make the tile and its runs of equal digits as long as
// possible. Each end of a run is a partly written memory sector, and those limit the speed.
EXPORTED constexpr u32 SORT_TILE_BYTES = 40960;
template <class K, class V> constexpr u32 SORT_ITEMS = SORT_TILE_BYTES / SORT_THREADS / (WIDTH<V> == 8 ? 8 : WIDTH<K>);

EXPORTED struct SortArguments {
  const void *keys, *values;
  void *out_keys, *out_values;
  u64* tile_counts;  // of digit d in tile t at d * tiles + t
  u64* digit_starts;
  u64* varying;  // if not null, collects the bits in which any key differs from the first
  u64 len;
  u32 shift;

  template <class K> DEVICE u32 digit(K key) const { return u32(key >> shift) % DIGITS; }
};

template <class K, class V> DEVICE void count_digits(const SortArguments& a) {
  constexpr u32 ITEMS = SORT_ITEMS<K, V>;
  __shared__ u32 counts[DIGITS];
  const u64 first = u64(blockIdx.x) * SORT_THREADS * ITEMS;
  const u32 own_rows = rows_of_thread<SORT_THREADS>(least<u64>(a.len - first, SORT_THREADS * ITEMS));
  const K* in = computed_once(static_cast<const K*>(a.keys) + first + threadIdx.x);
  K keys[ITEMS], any = *static_cast<const K*>(a.keys), varying = 0;
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) keys[item] = item < own_rows ? in[item * SORT_THREADS] : any;
  if (threadIdx.x < DIGITS) counts[threadIdx.x] = 0;
  __syncthreads();
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) {
    if (item < own_rows) atomicAdd(counts + a.digit(keys[item]), 1u);
    varying |= keys[item] ^ any;
  }
  __syncthreads();
  if (threadIdx.x < DIGITS) a.tile_counts[u64(threadIdx.x) * gridDim.x + blockIdx.x] = counts[threadIdx.x];
  if (!a.varying) return;
  for (u32 distance = 1; distance < WARP; distance *= 2) varying |= __shfl_xor_sync(ALL_LANES, varying, distance);
  if (lane_index() == 0 && varying & ~load_fresh(a.varying)) atomicOr(a.varying, u64(varying));
}
SHAPE_KERNELS(count_digits, SortArguments, SORT_THREADS, 4, count_digits)

template <class K, class V> struct SortMemory {
  static constexpr u32 ROWS = SORT_ITEMS<K, V> * SORT_THREADS;
  union {
    K keys[ROWS];
    V values[ROWS];
  };
  u16 counts[SORT_WARPS][DIGITS];  // per warp and digit: first the row count, later the start in the tile
  u32 warp_sizes[SORT_WARPS];      // total rows of the 32 digits that each warp sums
  u64 offset[DIGITS];              // add to a row's position in the tile to get its output position
};

// A warp takes consecutive rows, so that ranking them lane by lane, item by item and warp by warp keeps their order.
// Rows past the end of the last tile count as all ones, and so come last.
template <class K, class V, bool WHOLE> DEVICE void move_tile(const SortArguments& a, SortMemory<K, V>& m, u32 rows) {
  constexpr u32 ITEMS = SORT_ITEMS<K, V>;
  const u32 own_first = warp_index() * WARP * ITEMS + lane_index();
  const u64 first = u64(blockIdx.x) * SortMemory<K, V>::ROWS + own_first;
  const K* in_keys = computed_once(static_cast<const K*>(a.keys) + first);
  K keys[ITEMS];
  UNROLL
  for (u32 item = 0; item < ITEMS; item++)
    keys[item] = WHOLE || own_first + item * WARP < rows ? __ldg(in_keys + item * WARP) : EMPTY<K>;

  // Start the global loads that later steps need, to hide their latency.
  const bool has_digit = threadIdx.x < DIGITS;
  if (has_digit)
    m.offset[threadIdx.x] = a.digit_starts[threadIdx.x] + a.tile_counts[u64(threadIdx.x) * gridDim.x + blockIdx.x];
  if constexpr (WIDTH<V>) {
    for (u32 row = threadIdx.x * 64 / WIDTH<V>; row < rows; row += SORT_THREADS * 64 / WIDTH<V>)
      prefetch_to_l2(static_cast<const V*>(a.values) + first - own_first + row);
  }

  u16* counts = m.counts[warp_index()];
  UNROLL
  for (u32 digit = 0; digit < DIGITS; digit += WARP) counts[digit + lane_index()] = 0;
  u32 places[ITEMS];
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) {
    u32 digit = a.digit(keys[item]), peers = lanes_with_byte(digit);
    __syncwarp();
    places[item] = counts[digit] + __popc(peers & lanes_below());
    __syncwarp();
    if (peers >> lane_index() == 1) counts[digit] = places[item] + 1;
  }
  __syncthreads();

  u32 size = 0;
  if (has_digit) {
    UNROLL
    for (u32 warp = 0; warp < SORT_WARPS; warp++) size += m.counts[warp][threadIdx.x];
  }
  u32 start = warp_running_sum(size);
  if (lane_index() == WARP - 1) m.warp_sizes[warp_index()] = start;
  __syncthreads();
  if (has_digit) {
    start += warp_sum(lane_index() < warp_index() ? m.warp_sizes[lane_index()] : 0) - size;
    m.offset[threadIdx.x] -= start;
    UNROLL
    for (u32 warp = 0; warp < SORT_WARPS; warp++) {
      u32 count = m.counts[warp][threadIdx.x];
      m.counts[warp][threadIdx.x] = start;
      start += count;
    }
  }
  __syncthreads();
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) m.keys[places[item] += counts[a.digit(keys[item])]] = keys[item];

  V values[ITEMS] = {};
  if constexpr (WIDTH<V>) {
    const V* in_values = computed_once(static_cast<const V*>(a.values) + first);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (WHOLE || own_first + item * WARP < rows) values[item] = __ldg(in_values + item * WARP);
  }
  __syncthreads();
  u32 digits[ITEMS / 4] = {};
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) {
    u32 at = item * SORT_THREADS + threadIdx.x, digit = a.digit(m.keys[at]);
    digits[item / 4] |= digit << item % 4 * 8;
    if (WHOLE || at < rows) static_cast<K*>(a.out_keys)[m.offset[digit] + at] = m.keys[at];
  }
  if constexpr (WIDTH<V>) {
    __syncthreads();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) m.values[places[item]] = values[item];
    __syncthreads();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (u32 at = item * SORT_THREADS + threadIdx.x; WHOLE || at < rows)
        static_cast<V*>(a.out_values)[m.offset[u8(digits[item / 4] >> item % 4 * 8)] + at] = m.values[at];
  }
}

template <class K, class V> DEVICE void move_by_digit(const SortArguments& a) {
  constexpr u32 ROWS = SortMemory<K, V>::ROWS;
  __shared__ SortMemory<K, V> memory;
  if (u64 left = a.len - u64(blockIdx.x) * ROWS; left >= ROWS) move_tile<K, V, true>(a, memory, ROWS);
  else move_tile<K, V, false>(a, memory, left);
}
SHAPE_KERNELS(move_by_digit, SortArguments, SORT_THREADS, 2, move_by_digit)

EXPORTED constexpr u32 MOST_ROWS_SORTED_BY_RANK = 2048;

// Sorts few rows in one launch: each thread counts the rows that come before its own.
template <class K, class V> DEVICE void sort_by_rank(const SortArguments& a) {
  const u32 row = thread_in_grid(), rows = a.len;
  if (row >= rows) return;
  const K *keys = static_cast<const K*>(a.keys), key = keys[row];
  u32 rank = 0;
  for (u32 other = 0; other < rows; other++) rank += keys[other] < key || (keys[other] == key && other < row);
  static_cast<K*>(a.out_keys)[rank] = key;
  if constexpr (WIDTH<V>) static_cast<V*>(a.out_values)[rank] = static_cast<const V*>(a.values)[row];
}
SHAPE_KERNELS(sort_by_rank, SortArguments, 64, 8, sort_by_rank)
