// A field of any width read as numbers or as ranks. Mirrors rust/core/src/backends/cpu/numbers.rs.
#pragma once
#include "../columns/field.cuh"

constexpr u64 SIGN_BIT = 1ull << 63;

// An integer of 128 bits.
DEVICE double rounded(Element number) {
  const long long word = number.low;
  if (number.high == u64(word >> 63)) return double(word);
  return double(__int128(static_cast<unsigned __int128>(number.high) << 64 | number.low));
}

// Of a number that `Field::load` gave.
DEVICE double as_double(const Field& field, Element number, Reading reading) {
  if (reading == Reading::Float)
    return field.width == 4 ? same_bits<float>(u32(number.low)) : same_bits<double>(number.low);
  return rounded(field.widened(number, reading));
}

// An unsigned number that has the same order. NaN comes last.
DEVICE u64 rank_of_float(double value) {
  const u64 bits = value != value ? 0x7ff8ull << 48 : same_bits<u64>(value);
  return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

DEVICE double float_of_rank(u64 rank) { return same_bits<double>(rank & SIGN_BIT ? rank ^ SIGN_BIT : ~rank); }

// The same for any number of at most eight bytes.
DEVICE u64 rank_of(const Field& field, Element number, Reading reading) {
  if (reading == Reading::Float) return rank_of_float(as_double(field, number, Reading::Float));
  return field.widened(number, reading).low ^ (reading == Reading::Signed ? SIGN_BIT : 0);
}

DEVICE u64 number_of_rank(u64 rank, u32 width, Reading reading) {
  if (reading != Reading::Float) return rank ^ (reading == Reading::Signed ? SIGN_BIT : 0);
  return width == 4 ? same_bits<u32>(float(float_of_rank(rank))) : same_bits<u64>(float_of_rank(rank));
}
