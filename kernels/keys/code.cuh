// Gives each row of any key a code of 64 bits, as rust/core/src/passes/keys.rs defines it. Every field is read once.
#pragma once
#include "../columns/field.cuh"

EXPORTED constexpr u32 MAX_FIELDS = 64, KEY_THREADS = 256, KEY_ITEMS = 4;

EXPORTED struct CodeArguments {
  u64* codes;
  u32* hashed;        // a bit for each row whose code is a fingerprint
  u32* any_hashed;    // if not null, it is zero, and is set if any of those bits is
  const u8* refined;  // if not null, only the rows flagged here get a new code, which also depends on the old one
  u64 rows, first_seed, second_seed, third_seed, tag, fingerprint_mask;
  u32 packed_bits, count;
  Field fields[MAX_FIELDS];
};

// The two halves of the 128-bit product, folded together.
DEVICE u64 mix(u64 a, u64 b) { return a * b ^ __umul64hi(a, b); }

DEVICE u64 key_row(u32 item, u32 tile = blockIdx.x) {
  return (u64(tile) * KEY_ITEMS + item) * KEY_THREADS + threadIdx.x;
}

// Without `WIDE`, the fields have at most eight bytes together. That takes half the registers.
template <bool WIDE> DEVICE void code_keys(const CodeArguments& a) {
  u64 rows[KEY_ITEMS], packed[KEY_ITEMS] = {}, joined[KEY_ITEMS] = {}, hash[KEY_ITEMS];
  u32 bits[KEY_ITEMS] = {}, any_null = 0, any_hashed = 0;
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) rows[item] = least(key_row(item), a.rows - 1), hash[item] = a.first_seed;

  for (u32 index = 0; index < a.count; index++) {
    const Field& field = a.fields[index];
    Element keys[KEY_ITEMS];
    const u32 nulls = field.load<WIDE>(rows, keys);
    any_null |= nulls;
    UNROLL
    for (u32 item = 0; item < KEY_ITEMS; item++) {
      Element key = keys[item];
      const bool null = nulls >> item & 1;
      u64 value = key.low;
      u32 width = 8 * field.width;
      joined[item] = joined[item] << width % 64 | value;
      if (WIDE && field.kind == FieldKind::Text) {
        value = (key.low >> 32 | key.high << 32) << 3 | key.bytes() % 8;
        width = 8 * least(key.bytes(), 8u) + 3;
      }
      if (WIDE && field.heap) {
        const u32 words = key_row(item) < a.rows ? key.heap_words() : 0;
        const u64 sum =
            sum_over_words({field.heap + (words ? key.high : 0), nullptr, words}, [&](const Words& text, u32 at) {
              return mix(__ldg(text.own + at) ^ a.second_seed * (2 * at + 1), a.third_seed);
            });
        if (words) key.high = sum;
      }
      width = null ? 0 : width;
      packed[item] = (packed[item] << width % 64 | value) << 1 | null;
      bits[item] += width + 1;
      if (WIDE) hash[item] = mix(key.low ^ (null ? a.third_seed : a.second_seed), key.high ^ hash[item]);
    }
  }

  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) {
    const u64 row = key_row(item), first_hashed = a.tag | 1ull << a.packed_bits;
    const u64 free_bits = (1ull << a.packed_bits) - 1;
    auto fingerprint = [&] {
      if (WIDE) return hash[item] & a.fingerprint_mask;
      const u64 of_values = mix(joined[item] ^ a.second_seed, a.first_seed ^ bits[item]);
      return mix(packed[item] ^ a.third_seed, of_values) & a.fingerprint_mask;
    };
    if (a.refined) {
      if (row < a.rows && a.refined[row])
        a.codes[row] = first_hashed | (mix(a.codes[row] ^ a.second_seed, fingerprint() ^ a.third_seed) & free_bits);
      continue;
    }
    const bool whole = a.tag && !(any_null >> item & 1) && (joined[item] ^ a.tag) >> 56;
    const bool hashed = !whole && bits[item] > a.packed_bits;
    const u32 lanes = __ballot_sync(ALL_LANES, hashed && row < a.rows);
    if (row >= a.rows) continue;
    u64 code = whole ? joined[item] : a.tag | packed[item];
    if (hashed) code = first_hashed | (fingerprint() & free_bits);
    a.codes[row] = code;
    if (lane_index() == 0) a.hashed[row / WARP] = lanes;
    any_hashed |= lanes;
  }
  if (a.any_hashed && any_hashed && lane_index() == 0 && !__ldca(a.any_hashed)) *a.any_hashed = 1;
}
KERNEL(code_keys, CodeArguments, KEY_THREADS, 3, code_keys<true>)
KERNEL(code_narrow_keys, CodeArguments, KEY_THREADS, 5, code_keys<false>)
