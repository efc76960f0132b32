// Lookup and erase. Each key costs one read of its home bucket, and one of its next bucket only if the home is marked.
// Those reads go to DRAM for keys in the caller's order, and mostly hit L2 for reordered keys.
#pragma once
#include "../../primitives/report.cuh"
#include "../locate.cuh"
#include "reorder.cuh"

EXPORTED constexpr u32 FIND_THREADS = 128, FIND_BLOCKS = 10, FIND_ITEMS = 4;

EXPORTED struct FindArguments {
  Table table;
  Queries queries;
  void* out;  // may alias the keys
  u64 missing;
  Report report;  // for the kernels that count
};

// One warp's search for up to `FIND_ITEMS` keys per lane. Unresolved ("open") keys are compacted into a list, so that
// every round but the last keeps all lanes busy, however few keys need a second bucket.
//
// L2 is limited by the number of requests, not their size, so a bucket must take a single request. Four lanes fetch it
// into shared memory together, and the lane that owns the key searches it there.
template <class K, class V, class Answer> struct Search {
  // Erase (no `Answer`) skips the neighbour: it is a third slower if its atomics hit lines that were fetched whole.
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

  // Fetches a bucket for each of the first `lanes` lanes, eight per turn. Spare lanes repeat the last lane's bucket.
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

  // Probes candidate bucket `choice` of each open key, and resolves what it can. `found(key, location, value)` gives
  // the answer for a hit.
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
      // Load the home bucket's mark now, so that it overlaps with the fetch. The sentinel bucket has no mark.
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

// Searches for this warp's share of the keys, and writes the answers to `a.out` unless `Answer` is `None`.
template <class K, class V, class Answer, class Found>
DEVICE void search_share(const FindArguments& a, Answer missing, Found found) {
  __shared__ typename Search<K, V, Answer>::Memory memories[FIND_THREADS / WARP];
  Search<K, V, Answer> search = {a.table, memories[warp_index()]};
  const Queries& q = a.queries;
  Share shares[FIND_ITEMS];
  const bool as_given = q.in_given_order();
  deal_cells<FIND_THREADS>(q, as_given, shares);
  const K* rows = static_cast<const K*>(as_given ? q.keys : q.reordered);
  if (as_given && !__any_sync(ALL_LANES, shares[0].left > 0)) return;

  for (bool more = true; more;) {
    K keys[FIND_ITEMS];
    UNROLL
    for (u32 item = 0; item < FIND_ITEMS; item++)
      keys[item] = shares[item].left > 0 ? __ldg(rows + shares[item].row) : item * WARP + lane_index();
    UNROLL
    for (u32 item = 0; item < FIND_ITEMS; item++) {
      search.m.cells[item * WARP + lane_index()].key = keys[item];
      search.keep_open(item * WARP + lane_index(), shares[item].left > 0);
    }
    // Reordered keys bypass L1, to keep the marks cached there. Duplicates go through L1, or a single L2 slice would
    // have to serve every read of a frequent key.
    bool duplicates = __shfl_xor_sync(ALL_LANES, keys[0], 1) == keys[0] || keys[0] == keys[1] || keys[0] == keys[2] ||
                      keys[1] == keys[2] || keys[2] == keys[3];
    bool through_l1 = __any_sync(ALL_LANES, duplicates) || as_given;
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
// Only the 4-byte key and value variant needs few enough registers for twelve blocks per multiprocessor.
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

// If several threads find the same key, only one wins the compare-and-swap and counts it.
template <class K, class V> DEVICE void erase(const FindArguments& a) {
  u32 erased = 0;
  K swapped = EMPTY<K>;  // checked one round later, so that no round waits for its atomic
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
