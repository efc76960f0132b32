// The passes over values that exact sums need. rust/core/src/table/summand.rs explains the arithmetic. Each pass reads
// its columns once.
#pragma once
#include "../primitives/report.cuh"
#include "../primitives/widths.cuh"

EXPORTED constexpr u32 SUM_THREADS = 512, SUM_ITEMS = 8;
EXPORTED enum class Summand : u32 { Int, Long, Float };

EXPORTED struct SumArguments {
  void *values, *widened;
  const u64* wrapped;
  Report report;
  u32 rows;
  Summand summand;
};

// Calls `action(row)` for each of this thread's rows.
template <class Action> DEVICE void each_sum_row(u32 rows, Action action) {
  UNROLL
  for (u32 item = 0; item < SUM_ITEMS; item++)
    if (u32 row = (blockIdx.x * SUM_ITEMS + item) * blockDim.x + threadIdx.x; row < rows) action(row);
}

// Reports the bits of the greatest magnitude as `keys`. Above a number's magnitude, each bit equals the one below it.
template <class V> DEVICE void magnitude_bits(const SumArguments& a) {
  V values[SUM_ITEMS], changes = 1;
  UNROLL
  for (u32 item = 0; item < SUM_ITEMS; item++)
    values[item] = __ldg(static_cast<const V*>(a.values) +
                         least((blockIdx.x * SUM_ITEMS + item) * blockDim.x + threadIdx.x, a.rows - 1));
  UNROLL
  for (V bits : values) changes |= bits ^ bits << 1;
  const u32 high = u64(changes) >> 32;
  u32 bits = high ? 63 - __clz(high) : 31 - __clz(u32(changes));
  __shared__ u32 greatest;
  if (threadIdx.x == 0) greatest = 0;
  __syncthreads();
  if (bits > load_fresh(&greatest)) atomicMax(&greatest, bits);
  __syncthreads();
  if (threadIdx.x == 0 && greatest > load_fresh(&a.report.status->keys)) atomicMax(&a.report.status->keys, greatest);
  a.report.finish();
}
WIDTH_KERNELS(magnitude_bits, SumArguments, SUM_THREADS, 4, magnitude_bits)

template <class V> DEVICE u64 widened(Summand summand, V bits) {
  if constexpr (WIDTH<V> == 8) return static_cast<long long>(bits) >> 32;
  else return summand == Summand::Int ? u64(int(bits)) : same_bits<u64>(double(same_bits<float>(bits)));
}

template <class V> DEVICE void widen(const SumArguments& a) {
  each_sum_row(a.rows, [&](u32 row) {
    static_cast<u64*>(a.widened)[row] = widened(a.summand, __ldg(static_cast<const V*>(a.values) + row));
  });
}
WIDTH_KERNELS(widen, SumArguments, SUM_THREADS, 4, widen)

// Adds a key's total to its stored value, and says whether that fits.
DEVICE bool add_total(Summand summand, u32& stored, u64 total, const u64*) {
  if (summand == Summand::Float) {
    stored = same_bits<u32>(float(double(same_bits<float>(stored)) + same_bits<double>(total)));
    return true;
  }
  const u64 sum = widened(summand, stored) + total;
  stored = sum;
  return widened(summand, stored) == sum;
}

DEVICE bool add_total(Summand, u64& stored, u64 high_halves, const u64* wrapped) {
  const u64 low_halves = *wrapped - (high_halves << 32);
  const __int128 sum =
      __int128(static_cast<long long>(high_halves)) * (1ll << 32) + low_halves + static_cast<long long>(stored);
  stored = sum;
  return static_cast<long long>(stored) == sum;
}

// Reports 1 + a row that does not fit as `overflow`.
template <class V> DEVICE void add_totals(const SumArguments& a) {
  each_sum_row(a.rows, [&](u32 row) {
    if (!add_total(a.summand, static_cast<V*>(a.values)[row], static_cast<u64*>(a.widened)[row], a.wrapped + row))
      a.report.status->overflow = row + 1;
  });
  a.report.finish();
}
WIDTH_KERNELS(add_totals, SumArguments, SUM_THREADS, 4, add_totals)
