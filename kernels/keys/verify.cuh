// Compares each row whose code is a fingerprint with the stored key of the id that it got. The row's fields are read
// once, and the stored key's at random: one access for each field, and more only for text of over twelve bytes.
#pragma once
#include "../primitives/report.cuh"
#include "code.cuh"

EXPORTED constexpr u32 VERIFIED_FIELDS = 8;

EXPORTED struct VerifyArguments {
  const u32 *hashed, *any_hashed;  // as `code_keys` left them
  u32* ids;                        // a negative one is left alone
  Report report;
  u64 rows;
  u32 mark, count;  // a row that differs gets `mark` for its id, and is counted
  Field fields[VERIFIED_FIELDS], stored[VERIFIED_FIELDS];
};

// Returns a bit for each `open` row that differs in this field.
DEVICE u32 differing(const Field& field, const Field& stored, const u64 (&rows)[KEY_ITEMS], const u64 (&ids)[KEY_ITEMS],
                     u32 open) {
  Element keys[KEY_ITEMS], held[KEY_ITEMS];
  u32 different = field.load(rows, keys);
  Field{stored.elements, nullptr, nullptr, stored.width, stored.kind}.load(ids, held);
  // A stored null is all zeros, so only then is its flag read.
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    if (stored.nulls && open >> item & 1 && !(keys[item].low | keys[item].high))
      different ^= u32(stored.nulls[ids[item]] != 0) << item;
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) {
    u32 words = field.kind == FieldKind::Text ? keys[item].heap_words() : 0;
    bool differs = keys[item].low != held[item].low || (!words && keys[item].high != held[item].high);
    if (field.heap) {
      words = open >> item & 1 && !differs ? words : 0;
      const Words texts = {field.heap + (words ? keys[item].high : 0),
                           const_cast<u64*>(stored.heap) + (words ? held[item].high : 0), words};
      differs |= sum_over_words(
                     texts, [](const Words& of, u32 at) { return __ldg(of.own + at) != __ldg(of.other + at); }) != 0;
    }
    different |= u32(differs) << item;
  }
  return different & open;
}

DEVICE void verify_tile(const VerifyArguments& a, u32 tile) {
  u64 rows[KEY_ITEMS], ids[KEY_ITEMS];
  u32 open = 0, different = 0;
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    open |= u32(key_row(item, tile) < a.rows && __ldg(a.hashed + key_row(item, tile) / WARP) >> lane_index() & 1)
            << item;
  // The other rows read the first row and the first key instead, which costs next to nothing.
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) {
    rows[item] = open >> item & 1 ? key_row(item, tile) : 0;
    const int id = a.ids[rows[item]];
    if (id < 0) open &= ~(1u << item);
    ids[item] = open >> item & 1 ? id : 0;
  }
  if (__syncthreads_or(open))
    for (u32 index = 0; index < a.count; index++)
      different |= differing(a.fields[index], a.stored[index], rows, ids, open);
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    if (different >> item & 1) a.ids[rows[item]] = a.mark;
  if (different && a.report.status) atomicAdd(&a.report.status->keys, u32(__popc(different)));
}

DEVICE void verify_keys(const VerifyArguments& a) {
  if (a.any_hashed && !*a.any_hashed) return;
  for (u32 tile = blockIdx.x; u64(tile) * KEY_ITEMS * KEY_THREADS < a.rows; tile += gridDim.x) verify_tile(a, tile);
}
KERNEL(verify_keys, VerifyArguments, KEY_THREADS, 3, verify_keys)
