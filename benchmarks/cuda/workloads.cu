// Makes the inputs on the card. Each row first gets an id, which is the number of its key, and then the key of that id.
#include <algorithm>
#include <cmath>

#include "random.cuh"
#include "rows.cuh"

/// `first`, `first + 1` and so on.
EXPORT void ascending_ids(const Array& ids, u64 first) noexcept {
  for_rows(ids.size, [=] ON_CARD(u64 row) { ids.set(row, first + row); });
}

/// Each row's number once, in another order. The multiples of a prime above every size visit them all.
EXPORT void permuted_ids(const Array& ids) noexcept {
  for_rows(ids.size, [=] ON_CARD(u64 row) { ids.set(row, row * 4'294'967'291 % ids.size); });
}

/// The `count` ids from `first` on, in random order, and each as often as any other to within one.
EXPORT void shuffled_ids(const Array& ids, u64 first, u64 count) noexcept {
  const RandomOrder order{std::max(count, ids.size), 1};
  for_rows(ids.size, [=] ON_CARD(u64 row) { ids.set(row, first + order(row) % count); });
}

/// Each id `multiplicity` times, in the random order of `seed`. The last comes less often if the rows run out.
EXPORT void repeated_ids(const Array& ids, u64 multiplicity, u32 seed) noexcept {
  const RandomOrder order{ids.size, seed};
  for_rows(ids.size, [=] ON_CARD(u64 row) { ids.set(row, order(row) / multiplicity); });
}

/// Draws from the ids below `count`, by Zipf's law with exponent 1: the nth comes in proportion to ln(1 + 1/n).
EXPORT void zipf_ids(const Array& ids, u64 count) noexcept {
  const double log_range = std::log(double(count + 1));
  for_rows(ids.size, [=] ON_CARD(u64 row) { ids.set(row, u32(exp(key_at(row) * 0x1p-32 * log_range)) - 1); });
}

/// Distinct ids get distinct keys: the id times `stride`, or a random key if that is 0.
EXPORT void keys_of(const Array& keys, const Array& ids, u64 stride) noexcept {
  for_rows(ids.size, [=] ON_CARD(u64 row) {
    u64 key = ids[row];
    if (stride != 0) return keys.set(row, key * stride);
    // Repeating a permutation until it leaves the two reserved keys permutes all the others.
    do {
      key = keys.bits == 64 ? wide_key_at(key) : key_at(key);
    } while (key >= keys.not_found() - 1);
    keys.set(row, key);
  });
}

/// A value is never zero, so that every row shows in a sum. It fills both halves of a 64-bit word.
EXPORT void values_of(const Array& values, const Array& ids) noexcept {
  for_rows(ids.size, [=] ON_CARD(u64 row) { values.set(row, (ids[row] + 1) * 0x1'0000'0001u); });
}
