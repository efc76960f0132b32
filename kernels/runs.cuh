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
  UNROLL for (u32 item = 0; item < ITEMS; item++)
    if (u64 row = first + item * blockDim.x; row < a.len) codes[item] = __ldcs(static_cast<const C*>(a.codes) + row);
  UNROLL for (u32 item = 0; item < ITEMS; item++) {
    u64 row = first + item * blockDim.x;
    if (row >= a.len) return;
    Run run = a.code.decode(codes[item]);
    if (!a.with_starts) a.out[row] = run.count;
    else if (u64(a.out) % 8 == 0) reinterpret_cast<uint2*>(a.out)[row] = {u32(run.start), u32(run.count)};
    else a.out[2 * row] = run.start, a.out[2 * row + 1] = run.count;
  }
}
WIDTH_KERNELS(decode_runs, RunArguments, 256, 8, decode_runs)
