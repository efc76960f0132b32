// Gathers and scatters rows of any width. A thread moves units of up to 16 bytes, and neighbouring threads those of one
// row. So each row is one access on the side where its place is random, and the other side is a stream.
#pragma once
#include "gather.cuh"

EXPORTED constexpr u32 MOVE_THREADS = 256, MOVE_ITEMS = 4;

EXPORTED struct MoveArguments {
  const void* source;  // if null, each unit is `bits` plus `step` times its row
  void* out;
  RowNumbers places;  // each row's place on the random side; without numbers it is the row's own
  const u8* flags;    // if not null, only the flagged rows are scattered
  u64 place_count;    // the rows on the random side
  u64 bits, step;     // a gather gives `bits` for a place beyond those
  u32 row_units;
};

// One of a thread's units.
struct Unit {
  u64 row, place, in_stream, at_place;
  bool exists;

  static DEVICE Unit of(const MoveArguments& a, u32 item) {
    const u64 first = u64(blockIdx.x) * MOVE_ITEMS * MOVE_THREADS, first_row = first / a.row_units;
    const u32 offset = item * MOVE_THREADS + threadIdx.x,
              from_first_row = u32(first - first_row * a.row_units) + offset;
    const u64 row = first_row + from_first_row / a.row_units;
    const bool exists = row < a.places.len;
    const u64 place = !exists ? ~0ull : a.places.numbers ? a.places.get(row) : row;
    return {row, place, first + offset, place * a.row_units + from_first_row % a.row_units, exists};
  }
};

template <class T> DEVICE void gather_rows(const MoveArguments& a) {
  Unit units[MOVE_ITEMS];
  T held[MOVE_ITEMS];
  UNROLL
  for (u32 item = 0; item < MOVE_ITEMS; item++) units[item] = Unit::of(a, item);
  UNROLL
  for (u32 item = 0; item < MOVE_ITEMS; item++) {
    held[item] = repeated<T>(a.bits);
    if (units[item].place < a.place_count) held[item] = __ldg(static_cast<const T*>(a.source) + units[item].at_place);
  }
  UNROLL
  for (u32 item = 0; item < MOVE_ITEMS; item++)
    if (units[item].exists) __stcs(static_cast<T*>(a.out) + units[item].in_stream, held[item]);
}

template <class T> DEVICE void scatter_rows(const MoveArguments& a) {
  Unit units[MOVE_ITEMS];
  T held[MOVE_ITEMS];
  UNROLL
  for (u32 item = 0; item < MOVE_ITEMS; item++) {
    Unit& unit = units[item] = Unit::of(a, item);
    held[item] = repeated<T>(a.bits + unit.row * a.step);
    if (a.source && unit.exists) held[item] = __ldcs(static_cast<const T*>(a.source) + unit.in_stream);
    if (a.flags && unit.exists) unit.exists = a.flags[unit.row];
  }
  UNROLL
  for (u32 item = 0; item < MOVE_ITEMS; item++)
    if (units[item].exists && units[item].place < a.place_count)
      static_cast<T*>(a.out)[units[item].at_place] = held[item];
}

#define UNIT_KERNELS(name, Arguments, threads, blocks, function) \
  KERNEL(name##_1, Arguments, threads, blocks, function<u8>)     \
  KERNEL(name##_2, Arguments, threads, blocks, function<u16>)    \
  WIDTH_KERNELS(name, Arguments, threads, blocks, function)      \
  KERNEL(name##_16, Arguments, threads, blocks, function<uint4>)
UNIT_KERNELS(gather_rows, MoveArguments, MOVE_THREADS, 5, gather_rows)
UNIT_KERNELS(scatter_rows, MoveArguments, MOVE_THREADS, 5, scatter_rows)
