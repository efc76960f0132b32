// Random keys and orders that are computed from the row, and so need no memory.
#pragma once

#include "array.hpp"

/// Each step can be undone, so distinct rows have distinct keys.
ON_CARD inline u32 key_at(u64 row) {
  u32 bits = u32(row + 1) * 0x9E3779B1u;
  bits = (bits ^ bits >> 16) * 0x21F0AAADu;
  bits = (bits ^ bits >> 15) * 0x735A2D97u;
  return ~(bits ^ bits >> 15);
}

/// As `key_at`, in 64 bits.
ON_CARD inline u64 wide_key_at(u64 row) {
  u64 bits = (row + 1) * 0x9E3779B97F4A7C15u;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
  return ~(bits ^ bits >> 31);
}

/// A pseudo-random order of `count` rows. A fixed stride would space a key's repeats evenly, which a cache would
/// notice.
struct RandomOrder {
  u64 count;
  u32 seed;
  int width = 2;

  RandomOrder(u64 count, u32 seed) : count{count}, seed{seed} {
    while (u64{1} << width < count) width++;
  }

  /// Each step permutes the numbers of `width` bits; repeating them until the result is a row permutes the rows.
  ON_CARD u32 operator()(u64 row) const {
    const u32 mask = (u32{1} << width) - 1;
    u32 bits = u32(row);
    do {
      // Two rounds carry every bit to every other; two more even out the bias.
      for (int round = 0; round < 4; round++) {
        bits = (bits + seed) * 0x9E3779B1u & mask;
        bits ^= bits >> width / 2;
      }
    } while (bits >= count);
    return bits;
  }
};
