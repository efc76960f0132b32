// Finds the row that leads the rows of each key: the first or the last. The rows meet in slots with linear probing,
// each of which holds the rank of a row of its key. That takes two random accesses a row, which for a few million rows
// stay in L2.
#pragma once
#include "code.cuh"

EXPORTED struct LeaderArguments {
  const void* keys;
  const u32* ids;  // if null, the keys are ids, and the last row leads
  u32* slots;      // all ones at first
  u32* leaders;    // between the two kernels, each row's slot
  u8* is_leader;
  u64 seed;
  u32 rows, slot_count;
};

constexpr u32 NO_SLOT = ~0u;

// Among the rows of a key, the one of the lowest rank leads. This also turns a rank back into its row.
DEVICE u32 rank_of(const LeaderArguments& a, u32 row) { return a.ids ? row : a.rows - 1 - row; }

// Blocks start roughly in the order of the ranks, so most rows of a frequent key see a lower one, and need no atomic.
template <class Key> DEVICE void elect_leaders(const LeaderArguments& a) {
  if (thread_in_grid() >= a.rows) return;
  const u32 rank = thread_in_grid(), row = rank_of(a, rank);
  const Key* keys = static_cast<const Key*>(a.keys);
  const Key key = keys[row];
  u32 slot = NO_SLOT;
  if (a.ids ? a.ids[row] == EMPTY<u32> : key != EMPTY<Key>) {
    slot = __umulhi(mix(key ^ a.seed, 0x9e3779b97f4a7c15) * 0xd1342543de82ef95 >> 32, a.slot_count);
    for (;; slot = slot + 1 < a.slot_count ? slot + 1 : 0) {
      u32 held = load_fresh(a.slots + slot);
      if (held == NO_SLOT) held = atomicCAS(a.slots + slot, NO_SLOT, rank);
      if (held == NO_SLOT) break;
      if (keys[rank_of(a, held)] != key) continue;
      if (rank < held) atomicMin(a.slots + slot, rank);
      break;
    }
  }
  a.leaders[row] = slot;
}
WIDTH_KERNELS(elect_leaders, LeaderArguments, 256, 8, elect_leaders)

DEVICE void name_leaders(const LeaderArguments& a) {
  const u64 row = thread_in_grid();
  if (row >= a.rows) return;
  const u32 slot = a.leaders[row];
  const u32 leader = slot == NO_SLOT ? row : rank_of(a, a.slots[slot]);
  a.leaders[row] = leader;
  a.is_leader[row] = slot != NO_SLOT && leader == row;
}
KERNEL(name_leaders, LeaderArguments, 256, 8, name_leaders)
