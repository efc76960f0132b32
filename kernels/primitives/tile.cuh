// Sorts one tile of rows by bin in shared memory. Used by both the partition pass and the lookup's reorder pass.
#pragma once
#include "block.cuh"

EXPORTED constexpr u32 TILE_BYTES = 32768, MAX_BINS = 1024;

// How many rows of `bytes` bytes make a tile. Always a power of two.
DEVICE constexpr u32 tile_rows(u32 bytes) { return TILE_BYTES / (bytes == 12 ? 16 : bytes); }

// A row's bin, and how many rows of the tile came to that bin before it.
struct Ticket {
  u32 bits;
  DEVICE u32 bin() const { return bits % MAX_BINS; }
  DEVICE u32 rank() const { return bits / MAX_BINS; }
};

// Call in this order, with a block barrier between steps: `clear`, `take`, `sum`, `place`.
struct alignas(16) BinCounts {
  u32 count[MAX_BINS], start[MAX_BINS];

  // Bins summed per step: one warp does the sum, four bins per lane.
  static constexpr u32 SUM_STEP = 4 * WARP;

  DEVICE void clear(u32 bins) {
    for (u32 bin = threadIdx.x; bin < (bins + SUM_STEP - 1) / SUM_STEP * SUM_STEP; bin += blockDim.x) count[bin] = 0;
  }

  DEVICE Ticket take(u32 bin) { return {atomicAdd(count + bin, 1u) * MAX_BINS + bin}; }

  // The last warp does this, since the first ones have other work at this point.
  DEVICE void sum(u32 bins) {
    if (threadIdx.x < blockDim.x - WARP) return;
    u32 carried = 0;
    NO_UNROLL
    for (u32 first = 0; first < bins; first += SUM_STEP) {
      u32 quad = first / 4 + lane_index();
      uint4 counts = reinterpret_cast<uint4*>(count)[quad];
      u32 end = carried + warp_running_sum(counts.x + counts.y + counts.z + counts.w);
      uint4 starts;
      starts.w = end - counts.w;
      starts.z = starts.w - counts.z;
      starts.y = starts.z - counts.y;
      starts.x = starts.y - counts.x;
      reinterpret_cast<uint4*>(start)[quad] = starts;
      carried = __shfl_sync(ALL_LANES, end, WARP - 1);
    }
  }

  DEVICE u32 place(Ticket ticket) const { return start[ticket.bin()] + ticket.rank(); }
};
