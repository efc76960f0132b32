// Folds a column into one cell for each group, given each row's group. Ids and values are read once.
//
// Each block has cells of its own in shared memory: for all groups if they fit, and else for those that it meets first,
// among which are the heavy ones. The other rows, and in the end those cells, go to the global cells by atomics.
#pragma once
#include "folds.cuh"

EXPORTED constexpr u32 FOLD_THREADS = 1024;

// The value that the lane `distance` below this one has.
template <class Value> DEVICE Value from_lane_below(Value value, u32 distance) {
  auto bits = same_bits<Wide<sizeof(Value) / 8>>(value);
  UNROLL
  for (u64& word : bits.words) word = __shfl_sync(ALL_LANES, word, lane_index() + WARP - distance);
  return same_bits<Value>(bits);
}

// Combines each run of lanes that have one id into its last lane. Returns whether this is such a lane.
template <class Fold> DEVICE bool combine_runs(u32 id, typename Fold::Value& value) {
  const u32 last_lanes =
      __ballot_sync(ALL_LANES, __shfl_sync(ALL_LANES, id, lane_index() + 1) != id) | 1u << (WARP - 1);
  const u32 earlier_in_run = lane_index() - (WARP - __clz(last_lanes & lanes_below()));
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    const typename Fold::Value other = from_lane_below(value, distance);
    if (distance <= earlier_in_run) value = Fold::combine(value, other);
  }
  return last_lanes >> lane_index() & 1;
}

template <class Fold> DEVICE void fold_in(BlockCells block_cells, const FoldArguments& a) {
  using Value = typename Fold::Value;
  const u32 slots = block_cells.slots, copies = block_cells.copies;
  constexpr u32 ITEMS = Fold::ITEMS, THREADS = FOLD_THREADS, NO_OWNER = ~0u;
  Value* cells = static_cast<Value*>(dynamic_shared_memory());
  u32* owners = slots < a.groups ? reinterpret_cast<u32*>(cells + slots * copies) : nullptr;
  for (u32 at = threadIdx.x; at < slots * copies; at += THREADS) cells[at] = Fold::neutral();
  for (u32 slot = threadIdx.x; owners && slot < slots; slot += THREADS) owners[slot] = NO_OWNER;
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
    const u32 nulls = a.values.elements ? a.values.load<Fold::WIDE, true>(rows, given) : 0;
    // Lanes that share a cell would queue for it, unless each has a copy.
    const bool in_runs =
        copies < WARP / 2 && __popc(__ballot_sync(ALL_LANES, ids[0] == __shfl_xor_sync(ALL_LANES, ids[0], 1))) >= 12;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      bool has_value = first + item * THREADS + threadIdx.x < a.rows && !(nulls >> item & 1);
      const bool in_this_pass = ids[item] - a.first_group < a.groups;
      values[item] = has_value && in_this_pass ? Fold::of(a, given[item], ids[item]) : Fold::neutral();
      if (in_runs) has_value = combine_runs<Fold>(ids[item], values[item]);
      open |= u32(has_value && in_this_pass) << item;
      u32 slot = ids[item] - a.first_group, owner = ids[item];
      if (owners && open >> item & 1) {
        slot &= slots - 1;
        owner = load_fresh(owners + slot);
        if (owner == NO_OWNER) owner = atomicCAS(owners + slot, NO_OWNER, ids[item]);
      }
      cached |= u32(owner == NO_OWNER || owner == ids[item]) << item;
      at[item] = slot * copies + (threadIdx.x & (copies - 1));
    }
    reconverge();
    if (__any_sync(ALL_LANES, open & cached)) Fold::add_shared(cells, at, values, open & cached);
    if (open & ~cached) Fold::add_global(a, ids, values, open & ~cached);
  }
  __syncthreads();

  for (u32 slot = threadIdx.x; slot < slots; slot += THREADS) {
    const u32 id[] = {owners ? owners[slot] : a.first_group + slot};
    Value total[] = {cells[slot * copies]};
    for (u32 copy = 1; copy < copies; copy++) total[0] = Fold::combine(total[0], cells[slot * copies + copy]);
    Fold::add_global(a, id, total, id[0] != NO_OWNER);
  }
}

template <class Fold> DEVICE void fold_rows(const FoldArguments& a) { fold_in<Fold>(a.block_cells, a); }

// The large values of a heavy group would queue for its global cell. So if a sample has any, cells get all their words.
DEVICE void sum_small_integers(const FoldArguments& a) {
  using Whole = SmallIntegerSum::Whole;
  const u64 row[] = {u64(a.rows) * threadIdx.x / FOLD_THREADS};
  Element sampled[1];
  a.values.load(row, sampled);
  if (__syncthreads_or(!SmallIntegerSum::is_small(a, Whole::of(a, sampled[0], 0)))) fold_in<Whole>(a.whole_cells, a);
  else fold_rows<SmallIntegerSum>(a);
}

KERNEL(sum_integers_1, FoldArguments, FOLD_THREADS, 1, fold_rows<IntegerSum<1>>)
KERNEL(sum_integers_2, FoldArguments, FOLD_THREADS, 1, fold_rows<IntegerSum<2>>)
KERNEL(sum_integers_3, FoldArguments, FOLD_THREADS, 1, fold_rows<IntegerSum<3>>)
KERNEL(sum_small_integers, FoldArguments, FOLD_THREADS, 1, sum_small_integers)
KERNEL(sum_squares_2, FoldArguments, FOLD_THREADS, 1, fold_rows<IntegerSquares<2>>)
KERNEL(sum_squares_3, FoldArguments, FOLD_THREADS, 1, fold_rows<IntegerSquares<3>>)
KERNEL(sum_squares_5, FoldArguments, FOLD_THREADS, 1, fold_rows<IntegerSquares<5>>)
KERNEL(sum_distances, FoldArguments, FOLD_THREADS, 1, fold_rows<Distances>)
KERNEL(sum_floats, FoldArguments, FOLD_THREADS, 1, fold_rows<FloatSum>)
KERNEL(least_ranks, FoldArguments, FOLD_THREADS, 1, fold_rows<LeastRank>)
