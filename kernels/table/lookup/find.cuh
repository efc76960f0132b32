// Looking keys up and erasing them. Each key costs a read of its home bucket, and of the next only if that one is
// marked: from DRAM for keys as the caller gave them, and mostly from L2 for reordered ones.
#pragma once
#include "../../primitives/report.cuh"
#include "../locate.cuh"
#include "reorder.cuh"

EXPORTED constexpr u32 FIND_THREADS = 128, FIND_BLOCKS = 10, FIND_ITEMS = 4;

EXPORTED struct FindArguments {
  Table table;
  Queries queries;
  void* out;  // may be the keys
  u64 missing;
  Report report;  // for the kernels that count
};

// A warp's search for up to `FIND_ITEMS` keys a lane. The keys still open are kept in a list, so that every round but
// the last has one for each lane, however few need a second bucket.
//
// L2 serves only so many requests, whatever their size, so a bucket must be just one: four lanes fetch it into shared
// memory, where its key's lane searches it.
template <class K, class V, class Answer> struct Search {
  // An erase, which has no answers, is a third slower if its swaps meet lines that were fetched whole.
  static constexpr Fetch PAST_L1 = WIDTH<Answer> ? Fetch::WithNeighbour : Fetch::PastL1;

  // A key, and then its answer.
  union Cell {
    K key;
    Answer answer;
  };

  struct Memory {
    SharedBuckets<K, V, WARP> fetched;
    Cell cells[FIND_ITEMS * WARP];
    u8 open[FIND_ITEMS * WARP];
  };

  const Table& table;
  Memory& m;
  u32 open = 0;
  const u8* parts = computed_once(static_cast<const u8*>(table.main.memory) + lane_index() % 4 * 16);

  DEVICE void keep_open(u32 cell, bool keep) {
    u32 lanes = __ballot_sync(ALL_LANES, keep);
    if (keep) m.open[open + __popc(lanes & lanes_below())] = cell;
    open += __popc(lanes);
  }

  // Fetches a bucket for each of the first `lanes` lanes, eight of them a turn. The others repeat the last one's.
  template <Fetch HOW> DEVICE void fetch(u32 bucket, u32 lanes) {
    constexpr u32 TURN = WARP / 4;
    uint4* landing = &m.fetched.part(lane_index() / 4, lane_index() % 4);
    UNROLL
    for (u32 turn = 0; turn < WARP; turn += TURN) {
      u32 wanted = __shfl_sync(ALL_LANES, bucket, turn + lane_index() / 4);
      if (turn < lanes)
        fetch_bucket_part<HOW>(landing + turn * 4, reinterpret_cast<const uint4*>(parts + u64(wanted) * 64));
    }
    await_bucket_parts();
    __syncwarp();
  }

  // Answers the open keys that their bucket of this number settles. `found(key, location, value)` gives an answer.
  template <bool HOME, class Found> DEVICE void try_choice(u32 choice, bool through_l1, Answer missing, Found found) {
    const u32 keys = open;
    const bool is_last = !HOME && choice + 1 == table.choices;
    open = 0;
    for (u32 first = 0; first < keys; first += WARP) {
      const u32 cell = m.open[least(first + lane_index(), keys - 1)];
      const K key = m.cells[cell].key;
      const Hash hash = hash_of(key, table.seed);
      u32 at = first_bucket(table, key, hash);
      if (!HOME) at = table.later_bucket(at, hash, choice);
      // Asking for a home's mark now saves a wait. The sentinel bucket has none.
      const u32 marks = HOME ? __ldg(table.main.marks + least(at, table.main.buckets - 1) / 32) : 0;
      if (through_l1) fetch<Fetch::ThroughL1>(at, keys - first);
      else fetch<PAST_L1>(at, keys - first);

      bool goes_on = false;
      if (first + lane_index() < keys) {
        Answer answer = missing;
        if (int slot = m.fetched.keys(lane_index()).slot_of(stored_key(key)); slot >= 0) {
          answer =
              found(key, Location<K, V>{table.main.at<K, V>(at), slot, false}, m.fetched.get(lane_index(), slot).value);
        } else if (key != EMPTY<K> && (!is_last || table.stash.buckets) &&
                   (HOME ? marks >> at % 32 & 1 : is_marked(table.main.marks, at))) {
          goes_on = !is_last;
          if (auto stashed = is_last ? locate_in_stash<K, V>(table, key, hash) : Location<K, V>{}; stashed.bucket)
            answer = found(key, stashed, stashed.bucket->get(stashed.slot).value);
        }
        if (WIDTH<Answer> && !goes_on) m.cells[cell].answer = answer;
      }
      keep_open(cell, goes_on);
      __syncwarp();
    }
  }
};

// Searches for this warp's share of the keys, and writes the answers, if they have a width, to `a.out`.
template <class K, class V, class Answer, class Found>
DEVICE void search_share(const FindArguments& a, Answer missing, Found found) {
  __shared__ typename Search<K, V, Answer>::Memory memories[FIND_THREADS / WARP];
  Search<K, V, Answer> search = {a.table, memories[warp_index()]};
  const Queries& q = a.queries;
  Share shares[FIND_ITEMS];
  deal_cells<FIND_THREADS>(q, shares);

  for (bool more = true; more;) {
    K keys[FIND_ITEMS];
    UNROLL
    for (u32 item = 0; item < FIND_ITEMS; item++)
      keys[item] =
          shares[item].left > 0 ? __ldg(static_cast<const K*>(q.keys) + shares[item].row) : item * WARP + lane_index();
    UNROLL
    for (u32 item = 0; item < FIND_ITEMS; item++) {
      search.m.cells[item * WARP + lane_index()].key = keys[item];
      search.keep_open(item * WARP + lane_index(), shares[item].left > 0);
    }
    // Reordered keys leave L1 to the marks, unless they repeat: one slice of L2 would have to serve all of a heavy key.
    bool repeats = __shfl_xor_sync(ALL_LANES, keys[0], 1) == keys[0] || keys[0] == keys[1] || keys[0] == keys[2] ||
                   keys[1] == keys[2] || keys[2] == keys[3];
    bool through_l1 = __any_sync(ALL_LANES, repeats) || !q.run_starts;
    __syncwarp();
    search.template try_choice<true>(0, through_l1, missing, found);
    for (u32 choice = 1; search.open; choice++) search.template try_choice<false>(choice, through_l1, missing, found);

    more = false;
    UNROLL
    for (u32 item = 0; item < FIND_ITEMS; item++) {
      if constexpr (WIDTH<Answer>) {
        if (shares[item].left > 0)
          __stcs(static_cast<Answer*>(a.out) + shares[item].row, search.m.cells[item * WARP + lane_index()].answer);
      }
      shares[item].row += q.run_cells;
      more |= (shares[item].left -= q.run_cells) > 0;
    }
    more = __any_sync(ALL_LANES, more);
  }
}

template <class K, class V> DEVICE void find_values(const FindArguments& a) {
  search_share<K, V>(a, V(a.missing), [](K, Location<K, V>, V value) { return value; });
}
// Only the narrowest gets by with the registers of twelve blocks.
KERNEL(find_values_4_4, FindArguments, FIND_THREADS, 12, find_values<u32, u32>)
WIDE_MAP_KERNELS(find_values, FindArguments, FIND_THREADS, FIND_BLOCKS, find_values)

template <class K, class V> DEVICE void find_presence(const FindArguments& a) {
  search_share<K, V>(a, u8(0), [](K, Location<K, V>, V) { return u8(1); });
}
SHAPE_KERNELS(find_presence, FindArguments, FIND_THREADS, FIND_BLOCKS, find_presence)

// Counts the rows whose key the table has.
template <class K, class V> DEVICE void count_present(const FindArguments& a) {
  u32 present = 0;
  search_share<K, V>(a, None{}, [&](K, Location<K, V>, V) { return present++, None{}; });
  block_count(&a.report.status->keys, present);
  a.report.finish();
}
SHAPE_KERNELS(count_present, FindArguments, FIND_THREADS, FIND_BLOCKS, count_present)

// Of the threads that find one key, only one wins the swap.
template <class K, class V> DEVICE void erase(const FindArguments& a) {
  u32 erased = 0;
  K swapped = EMPTY<K>;  // is looked at one round later, so that no round waits for its swap
  search_share<K, V>(a, None{}, [&](K key, Location<K, V> at, V) {
    erased += swapped != EMPTY<K>;
    swapped = atomicCAS(&at.bucket->key(at.slot), stored_key(key), EMPTY<K>);
    if (at.stashed) atomicAdd(&a.report.status->stashed, u32(swapped != EMPTY<K>));
    return None{};
  });
  block_count(&a.report.status->keys, erased + (swapped != EMPTY<K>));
  a.report.finish();
}
SHAPE_KERNELS(erase, FindArguments, FIND_THREADS, FIND_BLOCKS, erase)
