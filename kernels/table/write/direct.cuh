// Writes a small batch of distinct keys straight into the table, at a few random accesses per row. `claim` updates
// existing keys and takes free slots for new ones. It moves no keys, so its searches cannot miss one. `evict` then
// places the remaining rows, with a few lanes of one warp for each segment.
#pragma once
#include "../../primitives/report.cuh"
#include "../locate.cuh"
#include "rows.cuh"

constexpr u32 DIRECT_THREADS = 256;
EXPORTED constexpr u32 LISTS_PER_SEGMENT = 8;

EXPORTED struct DirectArguments {
  Table table;
  Batch batch;
  const u32* rows;  // if not null, how many of the batch's rows there really are
  PairList unplaced;
  Report report;
  // Linked lists of the rows left for `evict`. Each segment has LISTS_PER_SEGMENT, which it may share with others. A
  // link is row + 1. If `lists` is 0, nothing is evicted. few.cuh uses `list_links` to chain its unplaced pairs
  // instead.
  u32 *list_heads, *list_links;
  u32 lists;
  // For few.cuh: 2^32 divided by the number of blocks and rounded up, and by that of segments and rounded down.
  u32 inverse_blocks, inverse_segments;
  Rule rule;
};

template <class K, class V> DEVICE bool claim_slot(Bucket<K, V>& bucket, Pair<K, V> pair) {
  auto held = bucket.fresh_keys();
  u32 free = 0;
  UNROLL
  for (u32 slot = 0; slot < Bucket<K, V>::SLOTS; slot++) free |= u32(held.keys[slot] == EMPTY<K>) << slot;
  for (; free; free &= free - 1) {
    if (u32 slot = __ffs(free) - 1; atomicCAS(&bucket.key(slot), EMPTY<K>, pair.key) == EMPTY<K>) {
      bucket.set_value(slot, pair.value);
      return true;
    }
  }
  return false;
}

enum class Claim { Updated, Placed, NoSlot };

template <class K, class V> DEVICE Claim update_or_claim(const DirectArguments& a, Pair<K, V> pair) {
  const Table& table = a.table;
  if (Location<K, V> old = locate<K, V>(table, pair.key); old.bucket) {
    if (a.rule == Rule::Last) old.bucket->set_value(old.slot, pair.value);
    else old.bucket->set_value(old.slot, combine(a.rule, old.bucket->get(old.slot).value, pair.value));
    return Claim::Updated;
  }
  Hash hash = hash_of(pair.key, table.seed);
  u32 at = first_bucket(table, pair.key, hash);
  for (u32 choice = 1; !claim_slot(*table.main.at<K, V>(at), {stored_key(pair.key), pair.value}); choice++) {
    if (choice == table.choices) return Claim::NoSlot;
    set_mark(table.main.marks, at);
    at = table.next_bucket(at, hash);
  }
  return Claim::Placed;
}

// Returns whether the key is new.
template <class K, class V> DEVICE bool claim_row(const DirectArguments& a, u32 row) {
  Pair<K, V> pair = a.batch.pair<K, V>(row);
  Claim claim = update_or_claim(a, pair);
  if (claim == Claim::NoSlot) {
    u32 segment = a.table.home_bucket(hash_of(pair.key, a.table.seed)) >> a.table.segment_bits;
    u32 list = segment * LISTS_PER_SEGMENT + row % LISTS_PER_SEGMENT;
    if (a.lists) a.list_links[row] = atomicExch(a.list_heads + list % a.lists, row + 1);
    else a.unplaced.push(pair);
  }
  return claim != Claim::Updated;
}

template <class K, class V> DEVICE void claim(const DirectArguments& a) {
  u32 row = thread_in_grid();
  u32 added = __syncthreads_count(row < (a.rows ? *a.rows : a.batch.rows) && claim_row<K, V>(a, row));
  if (threadIdx.x == 0 && added) atomicAdd(&a.report.status->keys, added);
}
SHAPE_KERNELS(claim, DirectArguments, DIRECT_THREADS, 4, claim)

// A pair on its way to a slot.
template <class K, class V> struct Eviction {
  Pair<K, V> pair;
  u32 at, steps;

  static DEVICE Eviction of(const Table& table, Pair<K, V> pair) {
    return {pair, table.home_bucket(hash_of(pair.key, table.seed)), 0};
  }

  // Puts the pair into bucket `at`, which no other thread may change. Returns true if that evicted another pair, which
  // now needs a slot. At the step limit, calls `give_up(pair)` with the pair still in hand.
  //
  // The first few slots are preferred if their pair would find room at once. That makes more reads, and fewer
  // of them one after another.
  template <class GiveUp> DEVICE bool step(const DirectArguments& a, GiveUp give_up) {
    constexpr u32 SLOTS = Bucket<K, V>::SLOTS, LOOK_AHEAD = 4;
    Bucket<K, V>& bucket = *a.table.main.at<K, V>(at);
    u32 slot = victim_slot<SLOTS>(pair.key, steps);
    Pair<K, V> victim = {__ldcg(&bucket.key(slot)), bucket.get(slot).value}, others[LOOK_AHEAD];
    UNROLL
    for (u32 other = 0; other < LOOK_AHEAD; other++) others[other].value = bucket.get(other).value;
    const auto held = bucket.fresh_keys();
    if (int free = held.slot_of(EMPTY<K>); free >= 0) {
      bucket.set(free, pair);
      return false;
    }
    if (steps++ == a.table.eviction_steps) {
      give_up(pair);
      return false;
    }
    UNROLL
    for (u32 other = 0; other < LOOK_AHEAD; other++) {
      const u32 next = a.table.move_on(at, hash_of(held.keys[other], a.table.seed)).bucket;
      // Slots fill from the front, so the last one tells enough.
      others[other].key = __ldcg(&a.table.main.at<K, V>(next)->key(SLOTS - 1));
    }
    UNROLL
    for (u32 other = 0; other < LOOK_AHEAD; other++)
      if (others[other].key == EMPTY<K>) slot = other, victim = {held.keys[other], others[other].value};
    bucket.set(slot, pair);
    pair = victim;
    Candidate next = a.table.move_on(at, hash_of(pair.key, a.table.seed));
    if (next.choice) set_mark(a.table.main.marks, at);
    at = next.bucket;
    return true;
  }
};

template <class K, class V> DEVICE void evict(const DirectArguments& a) {
  u32 link = thread_in_grid() < a.lists ? a.list_heads[thread_in_grid()] : 0;
  Eviction<K, V> eviction = {};
  for (bool holding = false; __any_sync(ALL_LANES, holding || link); __syncwarp()) {
    if (!holding && link) {
      eviction = Eviction<K, V>::of(a.table, a.batch.pair<K, V>(link - 1));
      link = a.list_links[link - 1];
      holding = true;
    }
    // Of the lanes that have reached one bucket, the first owns it in this round.
    if (!(__match_any_sync(ALL_LANES, holding ? eviction.at : ~0u) & lanes_below()) && holding)
      holding = eviction.step(a, [&](Pair<K, V> pair) { a.unplaced.push(pair); });
  }
}
// Small blocks spread the few threads over all multiprocessors.
SHAPE_KERNELS(evict, DirectArguments, 64, 16, evict)

// Sends the searches for a key on to the stash.
DEVICE void mark_all_candidates(const Table& table, Hash hash) {
  for (u32 choice = 0, at = table.home_bucket(hash); choice < table.choices; choice++, at = table.next_bucket(at, hash))
    set_mark(table.main.marks, at);
}

EXPORTED struct StashArguments {
  Table table;
  Batch unplaced;
  BucketArray old;  // the stash being replaced, whose pairs move to the new one
};

// A thread for each unplaced pair, then one for each slot of the old stash. The stash has room for all.
template <class K, class V> DEVICE void stash(const StashArguments& a) {
  constexpr u32 SLOTS = Bucket<K, V>::SLOTS;
  const Table& table = a.table;
  u64 index = thread_in_grid(), old_slot = index - a.unplaced.rows;
  Pair<K, V> pair = {EMPTY<K>, {}};
  if (index < a.unplaced.rows) pair = a.unplaced.pair<K, V>(index);
  else if (old_slot / SLOTS < a.old.buckets) pair = a.old.at<K, V>(old_slot / SLOTS)->get(old_slot % SLOTS);
  if (pair.key == EMPTY<K>) return;

  Hash hash = hash_of(pair.key, table.seed);
  mark_all_candidates(table, hash);
  for (u32 at = table.stash_home(hash); !claim_slot(*table.stash.at<K, V>(at), pair);
       at = at + 1 < table.stash.buckets ? at + 1 : 0)
    set_mark(table.stash.marks, at);
}
SHAPE_KERNELS(stash, StashArguments, DIRECT_THREADS, 4, stash)
