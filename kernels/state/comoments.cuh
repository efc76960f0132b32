// What a correlation keeps of each group. Mirrors rust/core/src/passes/comoments.rs, which explains it.
//
// Two cells merge by Chan's formula, which no atomic can do. So the rows are sorted by id, and each thread merges a
// stretch of them, reading the values at random. A run within the stretch goes to its group's cell. Its first and last
// runs may go on in a neighbour's, and become two rows of the next level. The last level has one thread.
#pragma once
#include "distances.cuh"
#include "numbers.cuh"

EXPORTED constexpr u32 COMOMENT_STRETCH = 32, AXES = 2;
constexpr long long EXPONENT_STEP = 600;

struct Axis {
  u64 reference_low, reference_high;
  double mean, squares;
  long long exponent;

  // The other's reference minus ours, in the least unit that suits it and both axes. `unit` gets that one's exponent.
  DEVICE double distance_to(const Axis& other, Reading reading, long long& unit) const {
    double to = same_bits<double>(other.reference_low), from = same_bits<double>(reference_low);
    if (reading != Reading::Float) {
      const u64 high = other.reference_high - reference_high - (other.reference_low < reference_low);
      const bool overflows = (other.reference_high ^ reference_high) & (other.reference_high ^ high) & SIGN_BIT;
      to = rounded(overflows ? Element{other.reference_low, other.reference_high}
                             : Element{other.reference_low - reference_low, high});
      from = overflows ? rounded({reference_low, reference_high}) : 0;
    }
    unit = (static_cast<long long>(range_of(to - from)) - 1) * EXPONENT_STEP;
    unit = exponent > unit ? exponent : unit;
    unit = other.exponent > unit ? other.exponent : unit;
    return scaled_distance(to, from, 1 + (unit > 0) - (unit < 0));
  }

  // Takes a unit that is no smaller, which also changes the cell's products.
  DEVICE void raise_unit(long long unit, double& products) {
    for (; exponent < unit; exponent += EXPONENT_STEP) {
      mean *= RANGE_STEP;
      squares = squares * RANGE_STEP * RANGE_STEP;
      products *= RANGE_STEP;
    }
  }
};

struct alignas(16) Comoments {
  u64 rows;
  Axis axes[AXES];
  double products;

  DEVICE void merge(Comoments other, const Reading (&readings)[AXES]) {
    if (rows == 0) *this = other;
    else if (other.rows) merge_rows(other, readings);
  }

  DEVICE void merge_rows(Comoments other, const Reading (&readings)[AXES]) {
    const double other_share = double(other.rows) / double(rows + other.rows), weight = double(rows) * other_share;
    double gaps[AXES];
    UNROLL
    for (u32 axis = 0; axis < AXES; axis++) {
      Axis &ours = axes[axis], &theirs = other.axes[axis];
      long long unit;
      const double distance = ours.distance_to(theirs, readings[axis], unit);
      ours.raise_unit(unit, products);
      theirs.raise_unit(unit, other.products);
      gaps[axis] = distance + theirs.mean - ours.mean;
      ours.mean += gaps[axis] * other_share;
      ours.squares += theirs.squares + gaps[axis] * gaps[axis] * weight;
    }
    products += other.products + gaps[0] * gaps[1] * weight;
    rows += other.rows;
  }
};

EXPORTED struct ComomentArguments {
  Field fields[AXES];
  const u32 *ids, *row_numbers;  // the first level has these numbers, and a later one `partials`
  const void* partials;
  u32* next_ids;  // null at the last level
  void *next_partials, *cells;
  u64 len;
  Reading readings[AXES];
};

DEVICE Comoments comoments_of_row(const ComomentArguments& a, u64 row) {
  Comoments one = {};
  one.rows = 1;
  UNROLL
  for (u32 axis = 0; axis < AXES; axis++) {
    const Field& field = a.fields[axis];
    Element value[1];
    if (field.load({row}, value)) one.rows = 0;
    const Element exact = a.readings[axis] == Reading::Float
                              ? Element{same_bits<u64>(as_double(field, value[0], Reading::Float)), 0}
                              : field.widened(value[0], a.readings[axis]);
    one.axes[axis] = {exact.low, exact.high, 0, 0, -EXPONENT_STEP};
  }
  return one.rows ? one : Comoments{};
}

DEVICE void merge_into_cell(const ComomentArguments& a, u32 id, const Comoments& partial) {
  Comoments cell = static_cast<Comoments*>(a.cells)[id];
  cell.merge(partial, a.readings);
  static_cast<Comoments*>(a.cells)[id] = cell;
}

DEVICE void fold_comoments(const ComomentArguments& a) {
  const u64 first = thread_in_grid() * COMOMENT_STRETCH, end = least(first + COMOMENT_STRETCH, a.len);
  if (first >= end) return;
  auto pass_on = [&](u32 side, u32 id, const Comoments& partial) {
    a.next_ids[2 * thread_in_grid() + side] = id;
    static_cast<Comoments*>(a.next_partials)[2 * thread_in_grid() + side] = partial;
  };
  const u32 first_id = a.ids[first];
  Comoments run = {};
  NO_UNROLL
  for (u64 at = first; at < end; at++) {
    const u32 id = a.ids[at];
    run.merge(a.row_numbers ? comoments_of_row(a, a.row_numbers[at]) : static_cast<const Comoments*>(a.partials)[at],
              a.readings);
    const bool is_last = at + 1 == end;
    if (!is_last && a.ids[at + 1] == id) continue;
    if (!a.next_ids || (id != first_id && !is_last)) merge_into_cell(a, id, run);
    else pass_on(id != first_id, id, run);
    if (a.next_ids && is_last && id == first_id) pass_on(1, id, {});
    run = {};
  }
}
KERNEL(fold_comoments, ComomentArguments, 128, 4, fold_comoments)

// A thread for each partial, whose ids all differ.
DEVICE void merge_comoments(const ComomentArguments& a) {
  const u64 at = thread_in_grid();
  if (at < a.len) merge_into_cell(a, a.ids[at], static_cast<const Comoments*>(a.partials)[at]);
}
KERNEL(merge_comoments, ComomentArguments, 128, 4, merge_comoments)

EXPORTED struct CorrelationArguments {
  const void* cells;
  double* out;
  u8* nulls;
  u64 groups;
};

DEVICE void correlations(const CorrelationArguments& a) {
  const u64 id = thread_in_grid();
  if (id >= a.groups) return;
  const Comoments& cell = static_cast<const Comoments*>(a.cells)[id];
  const double x = cell.axes[0].squares, y = cell.axes[1].squares, ratio = cell.products / (sqrt(x) * sqrt(y));
  a.nulls[id] = x == 0 || y == 0;
  a.out[id] = a.nulls[id] ? 0 : ratio > 1 ? 1 : ratio < -1 ? -1 : ratio;
}
KERNEL(correlations, CorrelationArguments, 256, 4, correlations)
