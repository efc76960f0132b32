// Prefix sums over the counts of tiles, and selecting rows by them. Selecting reads its column twice.
#pragma once
#include "../primitives/widths.cuh"

EXPORTED struct ScanArguments {
  u64* counts;  // a row of `len` for each block
  u64* totals;
  u64* total_on_host;  // if not null, there is one block, and it writes its total here too
  u64 len;
};

// Each block replaces its row of counts with their exclusive prefix sums, and writes the row's total.
DEVICE void scan_counts(const ScanArguments& a) {
  constexpr u32 ITEMS = 4;
  u64* counts = a.counts + blockIdx.x * a.len;
  u64 carried = 0;
  for (u64 round = 0; round < a.len; round += blockDim.x * ITEMS) {
    u64 first = round + threadIdx.x * ITEMS, own[ITEMS], sum = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) sum += own[item] = first + item < a.len ? counts[first + item] : 0;
    Prefix<u64> prefix = block_prefix(sum);
    sum = carried + prefix.before;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      if (first + item < a.len) counts[first + item] = sum;
      sum += own[item];
    }
    carried += prefix.total;
  }
  if (threadIdx.x == 0) a.totals[blockIdx.x] = carried;
  if (threadIdx.x == 0 && a.total_on_host) *a.total_on_host = carried;
}
KERNEL(scan, ScanArguments, 1024, 1, scan_counts)

// Row numbers of 4 or 8 bytes.
EXPORTED struct RowNumbers {
  void* numbers;
  u64 len;
  u32 width;

  DEVICE u64 get(u64 at) const { return width == 4 ? static_cast<u32*>(numbers)[at] : static_cast<u64*>(numbers)[at]; }

  DEVICE void set(u64 at, u64 row) const {
    if (width == 4) static_cast<u32*>(numbers)[at] = row;
    else static_cast<u64*>(numbers)[at] = row;
  }
};

EXPORTED constexpr u32 SELECT_THREADS = 256, SELECT_ITEMS = 16;

EXPORTED enum class Selection : u32 { Changes, Equal, AtLeast, Below };

EXPORTED struct SelectArguments {
  const void* column;
  u64 len, compared;
  u64* tile_counts;
  RowNumbers out;  // if its pointer is null, the kernel only counts
  u32* numbers;    // if not null, each row gets `first_number - 1` plus the selected rows up to and with it
  u32 first_number;
  Selection selection;
};

template <class T> DEVICE void select_rows(const SelectArguments& a) {
  const T* column = static_cast<const T*>(a.column);
  const u64 first = (thread_in_grid() - lane_index()) * SELECT_ITEMS + lane_index();
  const u32 own_rows = first < a.len ? least<u64>((a.len - first + WARP - 1) / WARP, SELECT_ITEMS) : 0;
  const T* in = computed_once(column + first);
  T own[SELECT_ITEMS];
  UNROLL
  for (u32 item = 0; item < SELECT_ITEMS; item++) own[item] = item < own_rows ? in[item * WARP] : 0;
  u32 chosen = 0;
  if (a.selection == Selection::Changes) {
    // Each lane gets its predecessor from the lane below. Lane 0 gets it from the last lane's previous item.
    T carried = lane_index() == WARP - 1 && first >= WARP && first - WARP < a.len ? in[-int(WARP)] : 0;
    UNROLL
    for (u32 item = 0; item < SELECT_ITEMS; item++) {
      T before = __shfl_sync(ALL_LANES, lane_index() == WARP - 1 ? carried : own[item], lane_index() + WARP - 1);
      chosen |= u32(own[item] != before) << item;
      carried = own[item];
    }
    chosen |= first == 0;
  } else {
    UNROLL
    for (u32 item = 0; item < SELECT_ITEMS; item++)
      chosen |= u32(a.selection == Selection::Equal ? own[item] == a.compared
                                                    : (own[item] < a.compared) == (a.selection == Selection::Below))
                << item;
  }
  chosen &= (1u << own_rows) - 1;
  Prefix<u32> prefix = block_prefix(u32(__popc(chosen)));
  if (!a.out.numbers) {
    if (threadIdx.x == 0) a.tile_counts[blockIdx.x] = prefix.total;
    return;
  }
  u64 at = a.tile_counts[blockIdx.x] + __shfl_sync(ALL_LANES, prefix.before, 0);
  UNROLL
  for (u32 item = 0; item < SELECT_ITEMS; item++) {
    u32 lanes = __ballot_sync(ALL_LANES, chosen >> item & 1);
    if (chosen >> item & 1) a.out.set(at + __popc(lanes & lanes_below()), first + item * WARP);
    if (a.numbers && item < own_rows)
      a.numbers[first + item * WARP] =
          a.first_number + u32(at) + __popc(lanes & lanes_below()) + (chosen >> item & 1) - 1;
    at += __popc(lanes);
  }
}
WIDTH_KERNELS(select, SelectArguments, SELECT_THREADS, 5, select_rows)
KERNEL(select_1, SelectArguments, SELECT_THREADS, 4, select_rows<u8>)
