// The arithmetic of `Fold::Distances` in rust/core/src/passes/cells.rs, which explains it. Mirrors
// rust/core/src/backends/cpu/distances.rs.
#pragma once
#include "cells.cuh"

// A number of twice a double's precision.
struct Precise {
  double value, error;

  // Knuth's error of the sum `a + b`.
  static DEVICE double error_of_sum(double a, double b) {
    const double sum = a + b, from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b);
  }

  DEVICE Precise plus(Precise other) const {
    const double sum = value + other.value, errors = error_of_sum(value, other.value) + error + other.error;
    const double rounded = sum + errors;
    return {rounded, errors - (rounded - sum)};
  }

  DEVICE Precise times(double factor) const {
    // The compiler must not fuse this product into a later sum, whose error would then be another.
    const double product = __dmul_rn(value, factor);
    return {product, fma(value, factor, -product) + error * factor};
  }

  // Adds to a number that other threads add to as well. An atomic tells what it added to, and so gives its error.
  DEVICE void add_atomically_to(double* its_value, double* its_error) const {
    const double errors = error + (value != 0 ? error_of_sum(atomicAdd(its_value, value), value) : 0);
    if (errors != 0) atomicAdd(its_error, errors);
  }
};

// From each range to the next, distances are scaled by this.
constexpr double RANGE_STEP = 0x1p-600;

// The least range that suits a distance.
DEVICE u64 range_of(double distance) { return (fabs(distance) >= 0x1p-400) + (fabs(distance) >= 0x1p400); }

DEVICE double scaled_distance(double value, double shift, u64 range) {
  // In range 2 the plain difference might overflow.
  if (range == 2) return value * RANGE_STEP - shift * RANGE_STEP;
  return range == 1 ? value - shift : (value - shift) * (1 / RANGE_STEP);
}

struct DistanceSums {
  Precise sum, squares;

  DEVICE DistanceSums plus(DistanceSums other) const { return {sum.plus(other.sum), squares.plus(other.squares)}; }

  // The sums if each of their `count` distances were greater by `offset`.
  DEVICE DistanceSums moved(u64 count, double offset) const {
    const Precise moved_sum = sum.plus(Precise{double(count), 0}.times(offset));
    return {moved_sum, squares.plus(sum.plus(moved_sum).times(offset))};
  }

  DEVICE DistanceSums in_next_range() const {
    return {sum.times(RANGE_STEP), squares.times(RANGE_STEP).times(RANGE_STEP)};
  }
};

// One group's cell.
struct DistanceCell {
  static constexpr u32 SHIFT = 4, RANGE = 5;
  static constexpr u64 NO_SHIFT = ~0ull;

  const AllCells& cells;
  u64 id;

  DEVICE u64* word(u32 number) const { return cells[number].words + id; }
  DEVICE double* part(u32 number) const { return reinterpret_cast<double*>(word(number)); }
  DEVICE DistanceSums sums() const { return {{*part(0), *part(1)}, {*part(2), *part(3)}}; }

  // Makes the cell ready for a value: sets its shift, and raises its range. Many threads may do this at once, while
  // none adds to the cell.
  DEVICE void admit(double value) const {
    if (value != value) return;
    u64 shift = __ldca(word(SHIFT));
    if (shift == NO_SHIFT) shift = __ldcg(word(SHIFT));
    if (shift == NO_SHIFT) shift = atomicCAS(word(SHIFT), NO_SHIFT, same_bits<u64>(value));
    const u64 needed = shift == NO_SHIFT ? 0 : range_of(value - same_bits<double>(shift));
    if (needed > __ldca(word(RANGE)) && needed > __ldcg(word(RANGE))) raise_range(needed);
  }

  DEVICE void raise_range(u64 needed) const {
    for (u64 range = atomicMax(word(RANGE), needed); range < needed; range++) {
      for (u32 number = 0; number < SHIFT; number++) {
        // The squares are scaled twice.
        const double second_factor = number < 2 ? 1 : RANGE_STEP;
        for (u64 seen = __ldcg(word(number)), before = 0; seen != before;) {
          before = seen;
          seen =
              atomicCAS(word(number), before, same_bits<u64>(same_bits<double>(before) * RANGE_STEP * second_factor));
        }
      }
    }
  }

  // What a value adds to the cell, which an earlier launch has admitted.
  DEVICE DistanceSums sums_of(double value) const {
    const Precise distance = {scaled_distance(value, __ldg(part(SHIFT)), __ldg(word(RANGE))), 0};
    return {distance, distance.times(distance.value)};
  }

  DEVICE void add_atomically(DistanceSums added) const {
    added.sum.add_atomically_to(part(0), part(1));
    added.squares.add_atomically_to(part(2), part(3));
  }

  // Takes in a cell of `count` values.
  DEVICE void merge(DistanceCell other, u64 count) const {
    if (!count) return;
    admit(*other.part(SHIFT));
    raise_range(*other.word(RANGE));
    const u64 range = __ldcg(word(RANGE));
    DistanceSums added = other.sums();
    for (u64 their_range = *other.word(RANGE); their_range < range; their_range++) added = added.in_next_range();
    add_atomically(added.moved(count, scaled_distance(*other.part(SHIFT), __ldcg(part(SHIFT)), range)));
  }

  // The variance of its `count` values as a sample, or the square root of that.
  DEVICE double spread(u64 count, bool root) const {
    const DistanceSums held = sums();
    const DistanceSums centred = held.moved(count, -(held.sum.value + held.sum.error) / double(count));
    const double about_mean = centred.squares.value - centred.sum.value * (centred.sum.value / double(count));
    const double variance = about_mean < 0 ? 0 : about_mean / double(count - 1);
    const u64 range = *word(RANGE);
    const double unit = range == 0 ? RANGE_STEP : range == 1 ? 1 : 1 / RANGE_STEP;
    return root ? sqrt(variance) * unit : variance * unit * unit;
  }
};
