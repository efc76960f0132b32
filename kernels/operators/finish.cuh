// Turns each group's cells into its result, a thread for each. Mirrors `Outcome` in rust/core/src/table/aggregate.rs.
#pragma once
#include "accumulate.cuh"

EXPORTED enum class Outcome : u32 {
  Count,
  IntegerSum,
  IntegerMean,
  FloatSum,
  FloatMean,
  Variance,
  Deviation,
  Least,
  Greatest
};

EXPORTED struct FinishArguments {
  Cells cells[MAX_CELL_WORDS];
  const u64 *row_counts, *null_counts;  // without the first, every group has values
  Field out;
  u8* nulls;  // may be null if every group has enough values
  u32* overflowed;
  u64 groups, divisor_bits, limit_low, limit_high;
  Outcome outcome;
  Reading reading;
};

// An integer of three words.
struct SignAndMagnitude {
  bool negative;
  Partial<3> magnitude;

  static DEVICE SignAndMagnitude of(Partial<3> number) {
    if (!(number.words[2] & SIGN_BIT)) return {false, number};
    return {true, IntegerSum<3>::combine({{~number.words[0], ~number.words[1], ~number.words[2]}}, {{1, 0, 0}})};
  }

  DEVICE double rounded() const {
    const double size =
        (double(magnitude.words[2]) * 0x1p64 + double(magnitude.words[1])) * 0x1p64 + double(magnitude.words[0]);
    return negative ? -size : size;
  }
};

DEVICE void finish_groups(const FinishArguments& a) {
  const u64 id = thread_in_grid();
  if (id >= a.groups) return;
  const u64 count = a.row_counts ? a.row_counts[id] - (a.null_counts ? a.null_counts[id] : 0) : 1;
  if (a.outcome == Outcome::Count) return a.out.store(id, {count, 0});
  const bool of_spread = a.outcome == Outcome::Variance || a.outcome == Outcome::Deviation;
  const bool is_null = count < (of_spread ? 2 : 1);
  if (a.nulls) a.nulls[id] = is_null;
  if (is_null) return a.out.store(id, {});

  Partial<3> cell = {{a.cells[0].words[id], 0, 0}};
  UNROLL
  for (u32 word = 1; word < MAX_CELL_WORDS; word++)
    cell.words[word] = a.cells[word].words ? a.cells[word].words[id] : u64((long long)cell.words[word - 1] >> 63);
  const SignAndMagnitude integer = SignAndMagnitude::of(cell);
  const double sum = same_bits<double>(cell.words[0]);
  Element result = {cell.words[0], cell.words[1]};
  if (a.outcome == Outcome::IntegerSum) {
    const u64* size = integer.magnitude.words;
    const bool below = !size[2] && (size[1] < a.limit_high || (size[1] == a.limit_high && size[0] < a.limit_low));
    const bool is_least_long = a.out.width == 8 && integer.negative && !size[2] && !size[1] && size[0] == SIGN_BIT;
    if (!below && !is_least_long) *a.overflowed = 1;
  } else if (a.outcome == Outcome::IntegerMean) {
    result.low = same_bits<u64>(integer.rounded() / (double(count) * same_bits<double>(a.divisor_bits)));
  } else if (a.outcome == Outcome::FloatMean) {
    result.low = same_bits<u64>(sum / double(count));
  } else if (of_spread) {
    const double squares = same_bits<double>(cell.words[1]) - sum * (sum / double(count));
    const double variance = squares < 0 ? 0 : squares / double(count - 1);
    result.low = same_bits<u64>(a.outcome == Outcome::Variance ? variance : sqrt(variance));
  } else if (a.outcome != Outcome::FloatSum) {
    result.low =
        number_of_rank(a.outcome == Outcome::Greatest ? ~cell.words[0] : cell.words[0], a.out.width, a.reading);
  }
  a.out.store(id, result);
}
KERNEL(finish_groups, FinishArguments, 256, 6, finish_groups)
