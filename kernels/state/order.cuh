// Ranks and quantiles. Mirrors rust/core/src/passes/order.rs, which explains them. Ranking reads each value once. A
// quantile takes two binary searches for each group, in values that are sorted by group and rank.
#pragma once
#include "numbers.cuh"

EXPORTED enum class RankOf : u32 { Rounded, LowWord, HighWord };
EXPORTED constexpr u32 RANK_THREADS = 256, RANK_ITEMS = 4;

EXPORTED struct RankArguments {
  Field values;
  u64* ranks;  // if null, the flags are written
  u8* flags;
  u64 rows, bound, flipped;
  Reading reading;
  RankOf of;
};

DEVICE u64 rank_of_element(const RankArguments& a, Element element) {
  // Adding zero makes a negative zero positive.
  if (a.of == RankOf::Rounded) return rank_of_float(as_double(a.values, element, a.reading) + 0.0);
  const Element integer = a.values.widened(element, a.reading);
  return a.of == RankOf::LowWord ? integer.low : integer.high ^ SIGN_BIT;
}

DEVICE void rank_values(const RankArguments& a) {
  u64 rows[RANK_ITEMS];
  Element elements[RANK_ITEMS];
  const u64 first = u64(blockIdx.x) * RANK_ITEMS * RANK_THREADS + threadIdx.x;
  UNROLL
  for (u32 item = 0; item < RANK_ITEMS; item++) rows[item] = least(first + item * RANK_THREADS, a.rows - 1);
  const u32 nulls = a.values.load(rows, elements);
  UNROLL
  for (u32 item = 0; item < RANK_ITEMS; item++) {
    if (first + item * RANK_THREADS >= a.rows) break;
    const u64 rank = nulls >> item & 1 ? EMPTY<u64> : rank_of_element(a, elements[item]) ^ a.flipped;
    if (a.ranks) a.ranks[rows[item]] = rank;
    else a.flags[rows[item]] = rank < a.bound;
  }
}
KERNEL(rank_values, RankArguments, RANK_THREADS, 4, rank_values)

EXPORTED struct QuantileArguments {
  const u32* ids;
  const u64* ranks;
  double* out;
  u8* nulls;
  u64 rows, groups, share_bits, divisor_bits;
};

// How many rows have an id below this one.
DEVICE u64 rows_below(const QuantileArguments& a, u64 id) {
  u64 low = 0, high = a.rows;
  while (low < high) {
    const u64 middle = (low + high) / 2;
    if (a.ids[middle] < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

DEVICE double quantile_of_sorted(const u64* ranks, u64 count, double share) {
  // The compiler must not fuse this product into the difference, which would then not be 0 where the product is whole.
  const double position = __dmul_rn(share, double(count - 1)), weight = position - double(u64(position));
  const double low = float_of_rank(ranks[u64(position)]);
  if (weight == 0) return low;
  const double high = float_of_rank(ranks[u64(position) + 1]);
  return fabs(high - low) < HUGE_VAL ? low + (high - low) * weight : low * (1 - weight) + high * weight;
}

DEVICE void quantiles(const QuantileArguments& a) {
  const u64 id = thread_in_grid();
  if (id >= a.groups) return;
  const u64 first = rows_below(a, id), count = rows_below(a, id + 1) - first;
  const double share = same_bits<double>(a.share_bits), divisor = same_bits<double>(a.divisor_bits);
  a.nulls[id] = count == 0;
  a.out[id] = count ? quantile_of_sorted(a.ranks + first, count, share) / divisor : 0;
}
KERNEL(quantiles, QuantileArguments, 256, 4, quantiles)
