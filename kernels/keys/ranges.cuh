// Finds the range of a key's field, and packs or chains keys. Mirrors rust/core/src/passes/ranges.rs, which
// explains them. Each reads its fields once.
#pragma once
#include "code.cuh"

// Unsigned numbers with this bit flipped have the order of signed ones.
constexpr u64 ORDER_BIAS = 1ull << 63;

// An element that `Field::load` gave, as a signed number of 64 bits.
struct Ordinal {
  u64 bits;
  bool fits;

  static DEVICE Ordinal of(const Field& field, Element key) {
    const Element number = field.widened(key, Reading::Signed);
    return {number.low, number.high == u64(static_cast<long long>(number.low) >> 63)};
  }
};

// All zero at first. The extremes are biased, and the least is also complemented, so that both only grow.
EXPORTED struct Survey {
  u64 least, greatest, first, last, findings;
};
EXPORTED constexpr u32 FOUND_NULL = 1, FOUND_WIDE = 2, FOUND_DESCENT = 4;

EXPORTED struct SurveyArguments {
  Field field;
  Survey* out;
  u64 rows;
};

template <bool WIDE> DEVICE void survey(const SurveyArguments& a) {
  u64 not_least = 0, greatest = 0;
  u32 findings = 0;
  for (u32 tile = blockIdx.x; u64(tile) * KEY_ITEMS * KEY_THREADS < a.rows; tile += gridDim.x) {
    u64 rows[KEY_ITEMS], rows_before[KEY_ITEMS];
    Element keys[KEY_ITEMS], keys_before[KEY_ITEMS];
    UNROLL
    for (u32 item = 0; item < KEY_ITEMS; item++) {
      rows[item] = least(key_row(item, tile), a.rows - 1);
      rows_before[item] = rows[item] - (rows[item] > 0);
    }
    const u32 nulls = a.field.load<WIDE>(rows, keys);
    const bool may_ascend = !(findings & FOUND_DESCENT);
    if (may_ascend) a.field.load<WIDE>(rows_before, keys_before);
    UNROLL
    for (u32 item = 0; item < KEY_ITEMS; item++) {
      const Ordinal own = Ordinal::of(a.field, keys[item]);
      const u64 biased = own.bits ^ ORDER_BIAS;
      if (nulls >> item & 1) {
        findings |= FOUND_NULL;
        continue;
      }
      if (!own.fits) findings |= FOUND_WIDE;
      if (may_ascend && biased < (Ordinal::of(a.field, keys_before[item]).bits ^ ORDER_BIAS)) findings |= FOUND_DESCENT;
      not_least = ~least(~not_least, biased);
      greatest = greatest < biased ? biased : greatest;
    }
  }
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    not_least = ~least(~not_least, ~__shfl_xor_sync(ALL_LANES, not_least, distance));
    greatest = ~least(~greatest, ~__shfl_xor_sync(ALL_LANES, greatest, distance));
    findings |= __shfl_xor_sync(ALL_LANES, findings, distance);
  }
  if (lane_index() == 0) {
    if (not_least > __ldcg(&a.out->least)) atomicMax(&a.out->least, not_least);
    if (greatest > __ldcg(&a.out->greatest)) atomicMax(&a.out->greatest, greatest);
    if (findings & ~__ldcg(&a.out->findings)) atomicOr(&a.out->findings, u64(findings));
  }
  if (thread_in_grid() == 0) {
    Element ends[2];
    a.field.load<WIDE>({0, a.rows - 1}, ends);
    a.out->first = Ordinal::of(a.field, ends[0]).bits;
    a.out->last = Ordinal::of(a.field, ends[1]).bits;
  }
}
KERNEL(survey, SurveyArguments, KEY_THREADS, 5, survey<false>)
KERNEL(survey_wide, SurveyArguments, KEY_THREADS, 3, survey<true>)

EXPORTED constexpr u32 MAX_PACKED_FIELDS = 8;

EXPORTED struct Digit {
  u64 least, values, base;  // if the base is above the number of values, the last digit stands for a null
};

EXPORTED struct PackArguments {
  Field fields[MAX_PACKED_FIELDS];
  Digit digits[MAX_PACKED_FIELDS];
  void* codes;
  u64 rows;
  u32 count;
};

template <class Code> DEVICE void pack_keys(const PackArguments& a) {
  u64 rows[KEY_ITEMS];
  Code codes[KEY_ITEMS] = {};
  u32 outside = 0;
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) rows[item] = least(key_row(item), a.rows - 1);
  for (u32 index = 0; index < a.count; index++) {
    const Digit& digit = a.digits[index];
    Element keys[KEY_ITEMS];
    const u32 nulls = a.fields[index].load(rows, keys);
    UNROLL
    for (u32 item = 0; item < KEY_ITEMS; item++) {
      const Ordinal ordinal = Ordinal::of(a.fields[index], keys[item]);
      const bool null = nulls >> item & 1;
      const u64 value = null ? digit.values : ordinal.bits - digit.least;
      outside |= u32(!ordinal.fits || value >= (null ? digit.base : digit.values)) << item;
      codes[item] = codes[item] * Code(digit.base) + Code(value);
    }
  }
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    if (key_row(item) < a.rows)
      static_cast<Code*>(a.codes)[rows[item]] = outside >> item & 1 ? EMPTY<Code> : codes[item];
}
WIDTH_KERNELS(pack_keys, PackArguments, KEY_THREADS, 5, pack_keys)

EXPORTED struct ChainArguments {
  Field fields[MAX_PACKED_FIELDS];
  u64* codes;
  u64 rows, seed, mask;
  u32 count;
};

DEVICE void chain_keys(const ChainArguments& a) {
  u64 rows[KEY_ITEMS], codes[KEY_ITEMS] = {};
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) rows[item] = least(key_row(item), a.rows - 1);
  for (u32 index = 0; index < a.count; index++) {
    Element keys[KEY_ITEMS];
    a.fields[index].load<false>(rows, keys);
    UNROLL
    for (u32 item = 0; item < KEY_ITEMS; item++) {
      const u64 earlier = index == 0 ? 0 : mix(codes[item] ^ a.seed, 0x9e3779b97f4a7c15) & a.mask;
      codes[item] = earlier ^ Ordinal::of(a.fields[index], keys[item]).bits;
    }
  }
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    if (key_row(item) < a.rows) a.codes[rows[item]] = codes[item];
}
KERNEL(chain_keys, ChainArguments, KEY_THREADS, 6, chain_keys)
