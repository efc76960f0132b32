// Converts elements, a thread for each: integers to another width or sign, and halved records back to whole ones.
#pragma once
#include "field.cuh"

EXPORTED struct ConvertArguments {
  Field from, to;
  u8* nulls;  // set for a null, and for a number that `to` cannot hold
  u64 rows;
  Reading from_reading, to_reading;
};

DEVICE void convert_integers(const ConvertArguments& a) {
  if (thread_in_grid() >= a.rows) return;
  Element given[1];
  const bool null = a.from.load({thread_in_grid()}, given);
  const Element number = a.from.widened(given[0], a.from_reading);
  const Element cut = a.to.width == 16 ? number : Element{number.low & ~0ull >> (64 - 8 * a.to.width), 0};
  const Element back = a.to.widened(cut, a.to_reading);
  const bool fits = back.low == number.low && back.high == number.high;
  a.to.store(thread_in_grid(), fits ? cut : Element{});
  a.nulls[thread_in_grid()] = null || !fits;
}
KERNEL(convert_integers, ConvertArguments, 256, 8, convert_integers)

EXPORTED struct HalvesArguments {
  const u64* halves;  // a byte of length, and up to seven of text
  Element* records;
  u64 rows;
};

DEVICE void restore_halved(const HalvesArguments& a) {
  if (thread_in_grid() >= a.rows) return;
  const u64 half = a.halves[thread_in_grid()];
  a.records[thread_in_grid()] = {(half & 0xff) | half >> 8 << 32, half >> 40};
}
KERNEL(restore_halved, HalvesArguments, 256, 8, restore_halved)
