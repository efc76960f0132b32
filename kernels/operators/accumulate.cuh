// Folds a column into one cell for each group, given each row's group. Ids and values are read once.
//
// Each block has cells of its own in shared memory: for all groups if they fit, and else for those that it meets first,
// among which are the heavy ones. The other rows, and in the end those cells, go to the global cells by atomics.
#pragma once
#include "numbers.cuh"

EXPORTED constexpr u32 ACCUMULATE_THREADS = 1024, ACCUMULATE_ITEMS = 4, MAX_CELL_WORDS = 3;

EXPORTED struct Cells {
  u64* words;  // the first word of each group's cell
};

EXPORTED struct AccumulateArguments {
  const u32* ids;
  Field values;  // without elements, every row has the value 1
  Cells cells[MAX_CELL_WORDS];
  u64* shifts;  // if not null, each value counts as its distance from the first that its group met
  u32 rows, cell_words;
  u32 first_group, groups;  // rows of other groups are left to another launch
  u32 slots, copies;        // of the block's cells; a power of two if there are fewer slots than groups
  Reading reading;
  u32 squares, greatest;
};

template <u32 WORDS> struct Partial {
  u64 words[WORDS];
};

// Each fold says how a row becomes a `Partial`, how two of those combine, and how they are added to cells.

// A partial sum of a launch's rows never overflows its words.
template <u32 N> struct IntegerSum {
  static constexpr u32 WORDS = N;
  static constexpr u64 NEUTRAL = 0;
  using Value = Partial<N>;

  static DEVICE Value of(const AccumulateArguments& a, Element given, u32) {
    const Element number = a.values.widened(given, a.reading);
    const u64 words[] = {number.low, number.high, u64((long long)number.high >> 63)};
    Value value;
    UNROLL
    for (u32 word = 0; word < N; word++) value.words[word] = words[word];
    return value;
  }

  static DEVICE Value combine(Value a, Value b) {
    bool carry = false;
    UNROLL
    for (u32 word = 0; word < N; word++) {
      a.words[word] += b.words[word] + carry;
      carry = a.words[word] < b.words[word] || (carry && a.words[word] == b.words[word]);
    }
    return a;
  }

  // Only the atomics of 32 bits are fast in shared memory.
  template <u32 ITEMS>
  static DEVICE void add_shared(Value* cells, const u32 (&at)[ITEMS], const Value (&values)[ITEMS], u32 open) {
    add_words<2 * N, ITEMS, u32>(
        2 * N, open, [&](u32 item, u32 half) { return reinterpret_cast<u32*>(cells + at[item]) + half; },
        [&](u32 item, u32 half) { return u32(values[item].words[half / 2] >> half % 2 * 32); });
  }

  template <u32 ITEMS> static DEVICE void add_global(const AccumulateArguments& a, const u32 (&ids)[ITEMS],
                                                     const Value (&values)[ITEMS], u32 open) {
    // An atomic whose result nobody waits for is a third faster.
    if (N == 1 && a.cell_words == 1) {
      UNROLL
      for (u32 item = 0; item < ITEMS; item++)
        if (open >> item & 1 && values[item].words[0]) atomicAdd(a.cells[0].words + ids[item], values[item].words[0]);
      return;
    }
    add_words<MAX_CELL_WORDS, ITEMS, u64>(
        a.cell_words, open, [&](u32 item, u32 word) { return a.cells[word].words + ids[item]; },
        [&](u32 item, u32 word) {
          return word < N ? values[item].words[word % N] : u64((long long)values[item].words[N - 1] >> 63);
        });
  }
};

struct FloatSum {
  static constexpr u32 WORDS = 1;
  static constexpr u64 NEUTRAL = 0;
  using Value = Partial<1>;

  static DEVICE double number(Value value) { return same_bits<double>(value.words[0]); }

  static DEVICE Value of(const AccumulateArguments& a, Element given, u32 id) {
    constexpr u64 UNSET = ~0ull;
    double value = as_double(a.values, given, a.reading);
    if (a.shifts && value == value) {
      u64 shift = __ldca(a.shifts + id);
      if (shift == UNSET) shift = __ldcg(a.shifts + id);
      if (shift == UNSET) shift = atomicCAS(a.shifts + id, UNSET, same_bits<u64>(value));
      value -= shift == UNSET ? value : same_bits<double>(shift);
    }
    return {{same_bits<u64>(a.squares ? value * value : value)}};
  }

  static DEVICE Value combine(Value a, Value b) { return {{same_bits<u64>(number(a) + number(b))}}; }

  template <u32 ITEMS>
  static DEVICE void add_shared(Value* cells, const u32 (&at)[ITEMS], const Value (&values)[ITEMS], u32 open) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      if (open >> item & 1) atomicAdd(reinterpret_cast<double*>(cells + at[item]), number(values[item]));
      reconverge();
    }
  }

  template <u32 ITEMS> static DEVICE void add_global(const AccumulateArguments& a, const u32 (&ids)[ITEMS],
                                                     const Value (&values)[ITEMS], u32 open) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (open >> item & 1 && values[item].words[0])
        atomicAdd(reinterpret_cast<double*>(a.cells[0].words + ids[item]), number(values[item]));
  }
};

// A cell seldom changes, so it is read before any atomic.
struct LeastRank {
  static constexpr u32 WORDS = 1;
  static constexpr u64 NEUTRAL = ~0ull;
  using Value = Partial<1>;

  static DEVICE Value of(const AccumulateArguments& a, Element given, u32) {
    return {{rank_of(a.values, given, a.reading) ^ (a.greatest ? ~0ull : 0)}};
  }

  static DEVICE Value combine(Value a, Value b) { return {{least(a.words[0], b.words[0])}}; }

  template <u32 ITEMS>
  static DEVICE void add_shared(Value* cells, const u32 (&at)[ITEMS], const Value (&values)[ITEMS], u32 open) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      if (open >> item & 1 && values[item].words[0] < load_fresh(cells[at[item]].words))
        atomicMin(cells[at[item]].words, values[item].words[0]);
      reconverge();
    }
  }

  template <u32 ITEMS> static DEVICE void add_global(const AccumulateArguments& a, const u32 (&ids)[ITEMS],
                                                     const Value (&values)[ITEMS], u32 open) {
    u64 seen[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) seen[item] = open >> item & 1 ? __ldcg(a.cells[0].words + ids[item]) : 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (values[item].words[0] < seen[item]) atomicMin(a.cells[0].words + ids[item], values[item].words[0]);
  }
};

template <class Fold> DEVICE typename Fold::Value neutral_partial() {
  typename Fold::Value value;
  UNROLL
  for (u64& word : value.words) word = Fold::NEUTRAL;
  return value;
}

// Combines each run of lanes that have one id into its last lane. Returns whether this is such a lane.
template <class Fold> DEVICE bool combine_runs(u32 id, typename Fold::Value& value) {
  const u32 last_lanes =
      __ballot_sync(ALL_LANES, __shfl_sync(ALL_LANES, id, lane_index() + 1) != id) | 1u << (WARP - 1);
  const u32 earlier_in_run = lane_index() - (WARP - __clz(last_lanes & lanes_below()));
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    typename Fold::Value other;
    UNROLL
    for (u32 word = 0; word < Fold::WORDS; word++)
      other.words[word] = __shfl_sync(ALL_LANES, value.words[word], lane_index() + WARP - distance);
    if (distance <= earlier_in_run) value = Fold::combine(value, other);
  }
  return last_lanes >> lane_index() & 1;
}

template <class Fold> DEVICE void accumulate(const AccumulateArguments& a) {
  using Value = typename Fold::Value;
  constexpr u32 ITEMS = ACCUMULATE_ITEMS, THREADS = ACCUMULATE_THREADS, NO_OWNER = ~0u;
  Value* cells = static_cast<Value*>(dynamic_shared_memory());
  u32* owners = a.slots < a.groups ? reinterpret_cast<u32*>(cells + a.slots * a.copies) : nullptr;
  for (u32 at = threadIdx.x; at < a.slots * a.copies; at += THREADS) cells[at] = neutral_partial<Fold>();
  for (u32 slot = threadIdx.x; owners && slot < a.slots; slot += THREADS) owners[slot] = NO_OWNER;
  __syncthreads();

  for (u32 first = blockIdx.x * ITEMS * THREADS; first < a.rows; first += gridDim.x * ITEMS * THREADS) {
    u64 rows[ITEMS];
    u32 ids[ITEMS], at[ITEMS], open = 0, cached = 0;
    Element given[ITEMS];
    Value values[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      rows[item] = least(first + item * THREADS + threadIdx.x, a.rows - 1);
      ids[item] = __ldcs(a.ids + rows[item]);
      given[item] = {1, 0};
    }
    const u32 nulls = a.values.elements ? a.values.load<Fold::WORDS == 3, true>(rows, given) : 0;
    // Lanes that share a cell would queue for it, unless each has a copy.
    const bool in_runs =
        a.copies < WARP / 2 && __popc(__ballot_sync(ALL_LANES, ids[0] == __shfl_xor_sync(ALL_LANES, ids[0], 1))) >= 12;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      bool counts = first + item * THREADS + threadIdx.x < a.rows && !(nulls >> item & 1);
      const bool in_range = ids[item] - a.first_group < a.groups;
      values[item] = counts && in_range ? Fold::of(a, given[item], ids[item]) : neutral_partial<Fold>();
      if (in_runs) counts = combine_runs<Fold>(ids[item], values[item]);
      open |= u32(counts && in_range) << item;
      u32 slot = ids[item] - a.first_group, owner = ids[item];
      if (owners && open >> item & 1) {
        slot &= a.slots - 1;
        owner = load_fresh(owners + slot);
        if (owner == NO_OWNER) owner = atomicCAS(owners + slot, NO_OWNER, ids[item]);
      }
      cached |= u32(owner == NO_OWNER || owner == ids[item]) << item;
      at[item] = slot * a.copies + (threadIdx.x & (a.copies - 1));
    }
    reconverge();
    if (__any_sync(ALL_LANES, open & cached)) Fold::add_shared(cells, at, values, open & cached);
    if (open & ~cached) Fold::add_global(a, ids, values, open & ~cached);
  }
  __syncthreads();

  for (u32 slot = threadIdx.x; slot < a.slots; slot += THREADS) {
    const u32 id[] = {owners ? owners[slot] : a.first_group + slot};
    Value total[] = {cells[slot * a.copies]};
    for (u32 copy = 1; copy < a.copies; copy++) total[0] = Fold::combine(total[0], cells[slot * a.copies + copy]);
    Fold::add_global(a, id, total, id[0] != NO_OWNER);
  }
}
KERNEL(sum_integers_1, AccumulateArguments, ACCUMULATE_THREADS, 1, accumulate<IntegerSum<1>>)
KERNEL(sum_integers_2, AccumulateArguments, ACCUMULATE_THREADS, 1, accumulate<IntegerSum<2>>)
KERNEL(sum_integers_3, AccumulateArguments, ACCUMULATE_THREADS, 1, accumulate<IntegerSum<3>>)
KERNEL(sum_floats, AccumulateArguments, ACCUMULATE_THREADS, 1, accumulate<FloatSum>)
KERNEL(least_ranks, AccumulateArguments, ACCUMULATE_THREADS, 1, accumulate<LeastRank>)
