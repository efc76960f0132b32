// The ways in which rows are folded into cells. Mirrors `Fold` in rust/core/src/passes/cells.rs.
//
// Each has a `Value`, which is what a row or several rows add to a cell. It says how a row becomes one (`of`), how two
// of them combine, and how they are added to cells in shared and in global memory. A thread takes `ITEMS` rows at a
// time. Only with `WIDE` may their elements have 16 bytes.
#pragma once
#include "distances.cuh"
#include "numbers.cuh"
#include "wide.cuh"

// The cells that a block has in shared memory. If there are fewer slots than groups, they are a power of two.
EXPORTED struct BlockCells {
  u32 slots, copies;
};

EXPORTED struct FoldArguments {
  const u32* ids;
  Field values;  // without elements, every row has the value 1
  Cells cells[MAX_CELL_WORDS];
  u64 small_bound;  // a block can add up all its rows in one word, if none has a greater magnitude
  u32 rows, cell_words;
  u32 first_group, groups;  // rows of other groups are left to another launch
  BlockCells block_cells;
  BlockCells whole_cells;  // what a sum of small integers takes instead, if they prove large
  Reading reading;
  u32 greatest;
};

// The sum of one launch's rows never overflows its `N` words.
template <u32 N> struct IntegerSum {
  static constexpr u32 ITEMS = 4;
  static constexpr bool WIDE = N == 3;
  using Value = Wide<N>;

  static DEVICE Value neutral() { return {}; }

  static DEVICE Value of(const FoldArguments& a, Element given, u32) {
    const Element number = a.values.widened(given, a.reading);
    const u64 words[] = {number.low, number.high, sign_of(number.high)};
    Value value;
    UNROLL
    for (u32 word = 0; word < N; word++) value.words[word] = words[word];
    return value;
  }

  static DEVICE Value combine(Value a, Value b) { return a.plus(b); }

  // Only the atomics of 32 bits are fast in shared memory.
  template <u32 COUNT>
  static DEVICE void add_shared(Value* cells, const u32 (&at)[COUNT], const Value (&values)[COUNT], u32 open) {
    add_words<2 * N, COUNT, u32>(
        2 * N, open, [&](u32 item, u32 half) { return reinterpret_cast<u32*>(cells + at[item]) + half; },
        [&](u32 item, u32 half) { return u32(values[item].words[half / 2] >> half % 2 * 32); });
  }

  template <u32 COUNT> static DEVICE void add_global(const FoldArguments& a, const u32 (&ids)[COUNT],
                                                     const Value (&values)[COUNT], u32 open) {
    // An atomic whose result nobody waits for is a third faster.
    if (N == 1 && a.cell_words == 1) {
      UNROLL
      for (u32 item = 0; item < COUNT; item++)
        if (open >> item & 1 && values[item].words[0]) atomicAdd(a.cells[0].words + ids[item], values[item].words[0]);
      return;
    }
    add_words<(N < 2 ? 2 : N), COUNT, u64>(
        a.cell_words, open, [&](u32 item, u32 word) { return a.cells[word].words + ids[item]; },
        [&](u32 item, u32 word) {
          return word < N ? values[item].words[word % N] : sign_of(values[item].words[N - 1]);
        });
  }
};

// For wide integers whose cells would not all fit a block. A block's cell has one word, and takes the values that are
// too small to overflow it. Any other goes straight to the global cell.
struct SmallIntegerSum : IntegerSum<1> {
  using Whole = IntegerSum<3>;
  static constexpr bool WIDE = true;

  static DEVICE bool is_small(const FoldArguments& a, Whole::Value whole) {
    const u64 sign = whole.words[2];
    return whole.words[1] == sign && (whole.words[0] ^ sign) < a.small_bound;
  }

  static DEVICE Value of(const FoldArguments& a, Element given, u32 id) {
    const Whole::Value whole[] = {Whole::of(a, given, id)};
    if (is_small(a, whole[0])) return {{whole[0].words[0]}};
    Whole::add_global(a, {id}, whole, 1);
    return neutral();
  }

  template <u32 COUNT> static DEVICE void add_global(const FoldArguments& a, const u32 (&ids)[COUNT],
                                                     const Value (&values)[COUNT], u32 open) {
    Whole::Value whole[COUNT];
    UNROLL
    for (u32 item = 0; item < COUNT; item++) {
      const u64 low = values[item].words[0];
      whole[item] = {{low, sign_of(low), sign_of(low)}};
    }
    Whole::add_global(a, ids, whole, open);
  }
};

template <u32 N> struct IntegerSquares : IntegerSum<N> {
  static constexpr u32 ITEMS = N > 3 ? 2 : 4;
  static constexpr bool WIDE = N > 3;

  static DEVICE Wide<N> of(const FoldArguments& a, Element given, u32) {
    const Element number = a.values.widened(given, a.reading);
    const Wide<2> size = Wide<2>{{number.low, number.high}}.magnitude();
    const Wide<N> factor = {{size.words[0], WIDE ? size.words[1] : 0}};
    return factor.times(factor);
  }
};

struct FloatSum {
  static constexpr u32 ITEMS = 4;
  static constexpr bool WIDE = false;
  using Value = double;

  static DEVICE Value neutral() { return -0.0; }
  static DEVICE Value of(const FoldArguments& a, Element given, u32) { return as_double(a.values, given, a.reading); }
  static DEVICE Value combine(Value a, Value b) { return a + b; }

  template <u32 COUNT>
  static DEVICE void add_shared(Value* cells, const u32 (&at)[COUNT], const Value (&values)[COUNT], u32 open) {
    UNROLL
    for (u32 item = 0; item < COUNT; item++) {
      if (open >> item & 1) atomicAdd(cells + at[item], values[item]);
      reconverge();
    }
  }

  template <u32 COUNT> static DEVICE void add_global(const FoldArguments& a, const u32 (&ids)[COUNT],
                                                     const Value (&values)[COUNT], u32 open) {
    UNROLL
    for (u32 item = 0; item < COUNT; item++)
      if (open >> item & 1 && same_bits<u64>(values[item]) != SIGN_BIT)
        atomicAdd(reinterpret_cast<double*>(a.cells[0].words + ids[item]), values[item]);
  }
};

// `admit_distances` has seen the same rows.
struct Distances {
  static constexpr u32 ITEMS = 2;
  static constexpr bool WIDE = false;
  using Value = DistanceSums;

  static DEVICE Value neutral() { return {}; }

  static DEVICE Value of(const FoldArguments& a, Element given, u32 id) {
    return DistanceCell{a.cells, id}.sums_of(as_double(a.values, given, a.reading));
  }

  static DEVICE Value combine(Value a, Value b) { return a.plus(b); }

  template <u32 COUNT>
  static DEVICE void add_shared(Value* cells, const u32 (&at)[COUNT], const Value (&values)[COUNT], u32 open) {
    UNROLL
    for (u32 item = 0; item < COUNT; item++) {
      if (open >> item & 1) {
        Value& cell = cells[at[item]];
        values[item].sum.add_atomically_to(&cell.sum.value, &cell.sum.error);
        values[item].squares.add_atomically_to(&cell.squares.value, &cell.squares.error);
      }
      reconverge();
    }
  }

  template <u32 COUNT> static DEVICE void add_global(const FoldArguments& a, const u32 (&ids)[COUNT],
                                                     const Value (&values)[COUNT], u32 open) {
    UNROLL
    for (u32 item = 0; item < COUNT; item++)
      if (open >> item & 1) DistanceCell{a.cells, ids[item]}.add_atomically(values[item]);
  }
};

DEVICE void admit_distances(const FoldArguments& a) {
  if (thread_in_grid() >= a.rows) return;
  Element given[1];
  if (!a.values.load<false>({thread_in_grid()}, given))
    DistanceCell{a.cells, a.ids[thread_in_grid()]}.admit(as_double(a.values, given[0], a.reading));
}
KERNEL(admit_distances, FoldArguments, 256, 8, admit_distances)

// A cell seldom changes, so it is read before any atomic.
struct LeastRank {
  static constexpr u32 ITEMS = 4;
  static constexpr bool WIDE = false;
  using Value = u64;

  static DEVICE Value neutral() { return ~0ull; }

  static DEVICE Value of(const FoldArguments& a, Element given, u32) {
    return rank_of(a.values, given, a.reading) ^ (a.greatest ? ~0ull : 0);
  }

  static DEVICE Value combine(Value a, Value b) { return least(a, b); }

  template <u32 COUNT>
  static DEVICE void add_shared(Value* cells, const u32 (&at)[COUNT], const Value (&values)[COUNT], u32 open) {
    UNROLL
    for (u32 item = 0; item < COUNT; item++) {
      if (open >> item & 1 && values[item] < load_fresh(cells + at[item])) atomicMin(cells + at[item], values[item]);
      reconverge();
    }
  }

  template <u32 COUNT> static DEVICE void add_global(const FoldArguments& a, const u32 (&ids)[COUNT],
                                                     const Value (&values)[COUNT], u32 open) {
    u64 seen[COUNT];
    UNROLL
    for (u32 item = 0; item < COUNT; item++) seen[item] = open >> item & 1 ? __ldcg(a.cells[0].words + ids[item]) : 0;
    UNROLL
    for (u32 item = 0; item < COUNT; item++)
      if (values[item] < seen[item]) atomicMin(a.cells[0].words + ids[item], values[item]);
  }
};
