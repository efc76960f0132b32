// Filling, gathering and flagging, a thread for each element. Each output is written once.
#pragma once
#include "field.cuh"
#include "scan.cuh"

EXPORTED struct FillArguments {
  Field out;
  u64 len, bits, step;
};

// Sets element `i` to `bits + i * step`.
DEVICE void fill(const FillArguments& a) {
  if (u64 at = thread_in_grid(); at < a.len) a.out.store(at, {a.bits + at * a.step, 0});
}
KERNEL(fill, FillArguments, 256, 8, fill)

EXPORTED constexpr u32 GATHER_THREADS = 256, GATHER_ITEMS = 4;

EXPORTED struct GatherArguments {
  const void* source;
  RowNumbers rows;
  void* out;
  u64 source_rows;
  u64 missing;  // for a row that the source lacks
};

// The low bits, or for 16 bytes all of them twice.
template <class T> DEVICE T repeated(u64 bits) {
  if constexpr (sizeof(T) == 16) return {u32(bits), u32(bits >> 32), u32(bits), u32(bits >> 32)};
  else return bits;
}

template <class T> DEVICE void gather(const GatherArguments& a) {
  const u64 first = u64(blockIdx.x) * GATHER_ITEMS * GATHER_THREADS + threadIdx.x;
  u64 rows[GATHER_ITEMS];
  T elements[GATHER_ITEMS], missing = repeated<T>(a.missing);
  UNROLL
  for (u32 item = 0; item < GATHER_ITEMS; item++)
    rows[item] = a.rows.get(least(first + item * GATHER_THREADS, a.rows.len - 1));
  UNROLL
  for (u32 item = 0; item < GATHER_ITEMS; item++)
    elements[item] = rows[item] < a.source_rows ? __ldg(static_cast<const T*>(a.source) + rows[item]) : missing;
  UNROLL
  for (u32 item = 0; item < GATHER_ITEMS; item++)
    if (u64 at = first + item * GATHER_THREADS; at < a.rows.len) static_cast<T*>(a.out)[at] = elements[item];
}
WIDTH_KERNELS(gather, GatherArguments, GATHER_THREADS, 6, gather)
KERNEL(gather_1, GatherArguments, GATHER_THREADS, 6, gather<u8>)
KERNEL(gather_2, GatherArguments, GATHER_THREADS, 6, gather<u16>)
KERNEL(gather_16, GatherArguments, GATHER_THREADS, 6, gather<uint4>)

EXPORTED struct FlagArguments {
  RowNumbers rows;
  u8* flags;
  u32* bits;  // if not null, the rows are flagged here first: many flags would not stay in L2, but their bits do
  u64 flag_rows, bound;
  u32 below;
};

DEVICE void flag_rows(const FlagArguments& a) {
  if (thread_in_grid() >= a.rows.len) return;
  const u64 row = a.rows.get(thread_in_grid());
  if (row >= a.flag_rows) return;
  if (a.bits) atomicOr(a.bits + row / 32, 1u << row % 32);
  else a.flags[row] = 1;
}
KERNEL(flag_rows, FlagArguments, 256, 8, flag_rows)

// A warp takes 32 words of bits.
DEVICE void spread_bits(const FlagArguments& a) {
  const u64 first = (thread_in_grid() - lane_index()) * 32 + lane_index();
  const u32 own = thread_in_grid() * 32 < a.flag_rows ? a.bits[thread_in_grid()] : 0;
  for (u32 word = 0; word < WARP; word++)
    if (__shfl_sync(ALL_LANES, own, word) >> lane_index() & 1) a.flags[first + word * 32] = 1;
}
KERNEL(spread_bits, FlagArguments, 256, 8, spread_bits)

DEVICE void flag_by_bound(const FlagArguments& a) {
  if (u64 at = thread_in_grid(); at < a.rows.len) a.flags[at] = (a.rows.get(at) < a.bound) == a.below;
}
KERNEL(flag_by_bound, FlagArguments, 256, 8, flag_by_bound)
