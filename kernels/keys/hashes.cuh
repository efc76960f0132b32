// The hash by which `partition` splits rows. Mirrors rust/core/src/backends/cpu/hashes.rs. A field is read once.
#pragma once
#include "../columns/field.cuh"

EXPORTED struct HashArguments {
  Field field;
  u64* hashes;
  u64 rows;
  Reading reading;
};

DEVICE u64 with_word(u64 hash, u64 word) {
  u64 state = hash + word + 0x9e3779b97f4a7c15;
  state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
  state = (state ^ state >> 27) * 0x94d049bb133111eb;
  return state ^ state >> 31;
}

DEVICE void hash_field(const HashArguments& a) {
  constexpr u64 NULL_WORD = 0x6c6c756e;
  const u64 row = least(thread_in_grid(), a.rows - 1);
  Element key[1];
  const bool null = a.field.load({row}, key);
  Element words = a.field.widened(key[0], a.reading);
  if (a.field.kind == FieldKind::Text) {
    auto term = [](u32 place, u64 word) { return with_word(with_word(0, place), word); };
    const u32 bytes = key[0].bytes(), heap_words = thread_in_grid() < a.rows ? key[0].heap_words() : 0;
    u64 sum = sum_over_words({heap_words ? a.field.heap + key[0].high : nullptr, nullptr, heap_words},
                             [&](const Words& text, u32 place) { return term(place, text.own[place]); });
    if (bytes > 0 && bytes <= Element::INLINE_BYTES) sum += term(0, key[0].low >> 32 | key[0].high << 32);
    if (bytes > 8 && bytes <= Element::INLINE_BYTES) sum += term(1, key[0].high >> 32);
    words = {bytes, sum};
  }
  if (thread_in_grid() >= a.rows) return;
  const u64 hash = a.hashes[row];
  a.hashes[row] = null ? with_word(hash, NULL_WORD) : with_word(with_word(hash, words.low), words.high);
}
KERNEL(hash_field, HashArguments, 256, 4, hash_field)

EXPORTED struct PartArguments {
  const u64* hashes;
  u32* out;
  u64 rows;
  u32 parts;
};

DEVICE void parts_of_hashes(const PartArguments& a) {
  if (thread_in_grid() < a.rows) a.out[thread_in_grid()] = a.hashes[thread_in_grid()] % a.parts;
}
KERNEL(parts_of_hashes, PartArguments, 256, 8, parts_of_hashes)
