// Converts integers to another width or sign, a thread for each.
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
