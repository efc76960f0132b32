// The arithmetic of aggregates. Mirrors rust/core/src/table/aggregate.rs.
#pragma once
#include "../columns/field.cuh"

constexpr u64 SIGN_BIT = 1ull << 63;

// Of a number that `Field::load` gave, which has at most eight bytes.
DEVICE double as_double(const Field& field, Element number, Reading reading) {
  if (reading == Reading::Float)
    return field.width == 4 ? same_bits<float>(u32(number.low)) : same_bits<double>(number.low);
  return reading == Reading::Signed ? double((long long)field.widened(number, reading).low) : double(number.low);
}

// Maps such a number to an unsigned one that has the same order. NaN comes last.
DEVICE u64 rank_of(const Field& field, Element number, Reading reading) {
  if (reading != Reading::Float)
    return field.widened(number, reading).low ^ (reading == Reading::Signed ? SIGN_BIT : 0);
  const double value = as_double(field, number, reading);
  const u64 bits = value != value ? 0x7ff8ull << 48 : same_bits<u64>(value);
  return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

DEVICE u64 number_of_rank(u64 rank, u32 width, Reading reading) {
  if (reading != Reading::Float) return rank ^ (reading == Reading::Signed ? SIGN_BIT : 0);
  const u64 bits = rank & SIGN_BIT ? rank ^ SIGN_BIT : ~rank;
  return width == 4 ? same_bits<u32>(float(same_bits<double>(bits))) : bits;
}

// Adds a number of up to `WORDS` words to one that other threads add to as well, for each item that has a bit in
// `open`. Carries go from word to word. A word to which nothing is added is not touched, and that is nearly every
// high word, even for a negative number.
template <u32 WORDS, u32 ITEMS, class Word, class Place, class Addend>
DEVICE void add_words(u32 words, u32 open, Place place, Addend addend) {
  u32 carries = 0;
  UNROLL
  for (u32 word = 0; word < WORDS; word++) {
    if (word == words) break;
    Word added[ITEMS], before[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      added[item] = open >> item & 1 ? Word(addend(item, word) + (carries >> item & 1)) : 0;
      before[item] = added[item] ? atomicAdd(place(item, word), added[item]) : 0;
    }
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (added[item]) carries = (carries & ~(1u << item)) | u32(before[item] > Word(~added[item])) << item;
  }
}
