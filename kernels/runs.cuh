// Between a run of sorted pairs and the code that a multimap's table holds for it; see rust/core/src/run_code.rs.
#pragma once
#include "scan.cuh"

struct Run {
  u64 start, count;
};

struct RunCode {
  RowNumbers starts;
  u64 pairs;
  u32 start_bits;

  DEVICE Run run(u64 index) const {
    u64 start = starts.get(index);
    return {start, (index + 1 < starts.len ? starts.get(index + 1) : pairs) - start};
  }

  template <class C> DEVICE C encode(u64 index) const {
    Run at = run(index);
    C escape = EMPTY<C> >> start_bits;
    return at.count - 1 < escape ? (at.count - 1) << start_bits | at.start : escape << start_bits | index;
  }

  template <class C> DEVICE Run decode(C code) const {
    C high = code >> start_bits, low = code ^ high << start_bits;
    if (high != EMPTY<C> >> start_bits) return {low, u64(high) + 1};
    return code == EMPTY<C> ? Run{0, 0} : run(low);
  }
};

struct RunArguments {
  RunCode code;
  void* codes;
  u32* out;
  u64 len;
  u32 with_starts;
};

// Sets `*out` if a run is too long to count in an int.
template <class C> DEVICE void encode_runs(const RunArguments& a) {
  if (u64 index = thread_in_grid(); index < a.len) {
    static_cast<C*>(a.codes)[index] = a.code.encode<C>(index);
    if (a.code.run(index).count >> 31) *a.out = 1;
  }
}
WIDTH_KERNELS(encode_runs, RunArguments, 256, 8, encode_runs)

// Writes each code's count, after its start if asked.
template <class C> DEVICE void decode_runs(const RunArguments& a) {
  constexpr u32 ITEMS = 4;
  const u64 first = u64(blockIdx.x) * blockDim.x * ITEMS + threadIdx.x;
  C codes[ITEMS];
  UNROLL
  for (u32 item = 0; item < ITEMS; item++)
    if (u64 row = first + item * blockDim.x; row < a.len) codes[item] = __ldcs(static_cast<const C*>(a.codes) + row);
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) {
    u64 row = first + item * blockDim.x;
    if (row >= a.len) return;
    Run run = a.code.decode(codes[item]);
    if (!a.with_starts) a.out[row] = run.count;
    else if (u64(a.out) % 8 == 0) reinterpret_cast<uint2*>(a.out)[row] = {u32(run.start), u32(run.count)};
    else a.out[2 * row] = run.start, a.out[2 * row + 1] = run.count;
  }
}
WIDTH_KERNELS(decode_runs, RunArguments, 256, 8, decode_runs)

constexpr u32 JOIN_TILE_ROWS = 4096;

struct JoinArguments {
  RunCode code;
  RowNumbers codes;
  u64 *before_in_tile, *before_tile;  // together, the matches of all earlier rows
  const void* values;
  u64* out_rows;
  void* out_values;
  u64 matches;

  DEVICE Run run(u64 row) const {
    return codes.width == 4 ? code.decode(u32(codes.get(row))) : code.decode(codes.get(row));
  }
  DEVICE u64 before(u64 row) const { return before_tile[row / JOIN_TILE_ROWS] + before_in_tile[row]; }

  // The row of a match, given that it is one of `first` to `last`.
  DEVICE u64 row_of(u64 match, u64 first, u64 last) const {
    while (first < last) {
      u64 middle = last - (last - first) / 2;
      if (before(middle) <= match) first = middle;
      else last = middle - 1;
    }
    return first;
  }
};

// A thread for each row of whole tiles. Two scans then turn the counts into the sums before each.
DEVICE void count_row_matches(const JoinArguments& a) {
  a.before_in_tile[thread_in_grid()] = thread_in_grid() < a.codes.len ? a.run(thread_in_grid()).count : 0;
}
KERNEL(count_matches, JoinArguments, 256, 8, count_row_matches)

// A thread for each match, so that a long run is shared. Two threads narrow the search for the block.
template <class V> DEVICE void write_matches(const JoinArguments& a) {
  __shared__ u64 bounds[2];
  const u64 match = thread_in_grid();
  if (threadIdx.x < 2) bounds[threadIdx.x] = a.row_of(u64(blockIdx.x + threadIdx.x) * blockDim.x, 0, a.codes.len - 1);
  __syncthreads();
  if (match >= a.matches) return;
  u64 row = a.row_of(match, bounds[0], bounds[1]);
  a.out_rows[match] = row;
  static_cast<V*>(a.out_values)[match] = static_cast<const V*>(a.values)[a.run(row).start + match - a.before(row)];
}
WIDTH_KERNELS(write_matches, JoinArguments, 256, 8, write_matches)
