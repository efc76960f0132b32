// Writes a small batch, which may have duplicates, in one launch. Every block reads all keys and keeps those of the
// segments that it owns. It reduces them in shared memory, then writes them as direct.cuh does, with barriers instead
// of separate launches. A block with many keys takes several turns, so a later turn must find the pairs that an earlier
// one left unplaced.
#pragma once
#include "direct.cuh"
#include "reduction_table.cuh"

constexpr u32 FEW_THREADS = 1024;

template <class K, class V> struct FewWriter {
  // `reduced` is flushed once it has more than FEW_THREADS keys, so it never holds more than twice that.
  static constexpr u32 SLOTS = 2560, VISITORS = 512, CHAINS = 256;
  using Reduction = ReductionTable<K, V, Space::Shared>;
  static constexpr u32 BUCKETS = SLOTS / Reduction::WAYS - 1;

  struct Memory {
    uint4 reduced[SLOTS * (WIDTH<K> + WIDTH<V>) / sizeof(uint4)];
    u16 taken[2 * FEW_THREADS];  // the slots of `reduced` in use
    u32 visitor[VISITORS];       // per bucket, its last eviction round
    u32 chains[CHAINS];          // per hash, 1 + the index of this block's last unplaced pair
    u32 len, owner_step;
  };

  const DirectArguments& a;
  Memory& m;
  // First and Last are computed as the minimum and maximum of the key's row numbers.
  const bool by_row = a.rule == Rule::First || a.rule == Rule::Last;
  const Rule rule = !by_row ? a.rule : a.rule == Rule::First ? Rule::Min : Rule::Max;
  const Reduction reduced = {m.reduced, {BUCKETS, BUCKETS, 1}, a.table.seed, rule};
  u32 round = 0, added = 0;

  DEVICE void clear() {
    reduced.clear(threadIdx.x, FEW_THREADS);
    if (threadIdx.x == 0) m.len = 0;
    __syncthreads();
  }

  // From one segment to the next, the owner advances by `step` / 2^32 of all blocks.
  DEVICE u32 owner_of(K key, u32 step) const {
    const u32 segment = a.table.home_bucket(hash_of(key, a.table.seed)) >> a.table.segment_bits;
    return __umulhi(segment * step, gridDim.x);
  }

  // A block that owns consecutive segments touches few pages. But keys that come in the table's order would all be one
  // block's, so if a few rows show that, neighbouring segments get different owners. One warp calls this.
  DEVICE u32 choose_owner_step() const {
    constexpr u32 CROWD = 5;
    const u32 owner = owner_of(a.batch.key<K>(u64(a.batch.rows) * lane_index() / WARP), a.inverse_segments);
    const bool is_crowded = __any_sync(ALL_LANES, __popc(__match_any_sync(ALL_LANES, owner)) >= CROWD);
    return is_crowded ? a.inverse_blocks : a.inverse_segments;
  }

  // A bit for each of this thread's rows from `first` on whose segment the block owns.
  DEVICE u32 own_rows(u32 first, u32 owner_step) const {
    constexpr u32 ITEMS = 64 / sizeof(K);
    const u32 count = least(rows_of_thread<FEW_THREADS>(a.batch.rows - first), 32u);
    u32 own = 0;
    for (u32 done = 0; done < count; done += ITEMS) {
      Pair<K, None> rows[ITEMS] = {};
      load_rows<FEW_THREADS>(rows, a.batch, first + done * FEW_THREADS + threadIdx.x, count - done);
      UNROLL
      for (u32 item = 0; item < ITEMS; item++) {
        own |= u32(owner_of(rows[item].key, owner_step) == blockIdx.x) << (done + item);
      }
    }
    return own & u32((1ull << count) - 1);
  }

  // Adds those of this thread's rows to `reduced` that have a bit in `chosen`.
  DEVICE void take(u32 first, u32 chosen) {
    for (; __any_sync(ALL_LANES, chosen); chosen &= chosen - 1) {
      const u32 row = first + (__ffs(chosen) - 1) * FEW_THREADS + threadIdx.x;
      Pair<K, V> pair = {};
      if (chosen) pair.key = a.batch.key<K>(row);
      if constexpr (WIDTH<V>) {
        if (chosen) pair.value = by_row ? row : a.batch.value<V>(row);
      }
      const bool active = combine_in_warp(rule, pair, chosen);
      const auto place = reduced.add(pair, active);
      if (!place.is_new) continue;
      m.taken[atomicAdd(&m.len, 1u)] = place.slot;
      prefetch_candidates(hash_of(pair.key, a.table.seed));
      if (WIDTH<V> && by_row && a.batch.values) prefetch_to_l2(static_cast<const V*>(a.batch.values) + row);
    }
  }

  DEVICE void prefetch_candidates(Hash hash) const {
    const u32 home = a.table.home_bucket(hash);
    prefetch_to_l2(a.table.main.at<K, V>(home));
    prefetch_to_l2(a.table.main.at<K, V>(a.table.next_bucket(home, hash)));
    prefetch_to_l2(a.table.main.marks + home / 32);
  }

  DEVICE u32& chain_of(K key) const { return m.chains[__umulhi(hash_of(key, a.table.seed).stride, CHAINS)]; }

  // The list cannot overflow: there are never more unplaced pairs than new keys.
  DEVICE void leave_unplaced(Pair<K, V> pair) const {
    u32 at = atomicAdd(a.unplaced.len, 1u);
    a.unplaced.set(at, pair);
    a.list_links[at] = atomicExch(&chain_of(pair.key), at + 1);
  }

  // If this block left the pair's key unplaced earlier, updates its value and returns true.
  DEVICE bool update_unplaced(Pair<K, V> pair) const {
    u32 link = chain_of(pair.key);
    while (link && static_cast<const K*>(a.unplaced.keys)[link - 1] != pair.key) link = a.list_links[link - 1];
    if (!link) return false;
    if constexpr (WIDTH<V>) {
      V& value = static_cast<V*>(a.unplaced.values)[link - 1];
      value = combine(a.rule, value, pair.value);
    }
    return true;
  }

  DEVICE void write_reduced(u32 len) {
    for (u32 first = 0; first < len; first += FEW_THREADS) {
      Eviction<K, V> eviction = {};
      bool holding = false;
      if (first + threadIdx.x < len) {
        Pair<K, V> pair = reduced.get(m.taken[first + threadIdx.x]);
        if constexpr (WIDTH<V>) pair.value = by_row ? a.batch.value<V>(pair.value) : pair.value;
        Claim claim = update_unplaced(pair) ? Claim::Updated : update_or_claim(a, pair);
        added += claim != Claim::Updated;
        holding = claim == Claim::NoSlot;
        eviction = Eviction<K, V>::of(a.table, pair);
      }
      // In each round the first thread to reach a bucket owns it.
      while (__syncthreads_or(holding)) {
        round++;
        if (holding && atomicExch(m.visitor + eviction.at % VISITORS, round) != round)
          holding = eviction.step(a, [&](Pair<K, V> pair) { leave_unplaced(pair); });
      }
    }
  }

  DEVICE void run() {
    constexpr u32 STRETCH = 32 * FEW_THREADS;
    if (threadIdx.x < WARP)
      if (const u32 step = choose_owner_step(); threadIdx.x == 0) m.owner_step = step;
    if (threadIdx.x < VISITORS) m.visitor[threadIdx.x] = 0;
    if (threadIdx.x < CHAINS) m.chains[threadIdx.x] = 0;
    clear();
    for (u32 first = 0, len = 0; first < a.batch.rows; first += STRETCH) {
      // The turns must follow the rows' order. So a stretch whose rows may not all fit is taken one row a thread.
      const u32 own = own_rows(first, m.owner_step);
      for (u32 step = block_prefix(u32(__popc(own))).total + len <= 2 * FEW_THREADS ? ~0u : 1; step;) {
        take(first, own & step);
        step = step == ~0u ? 0 : step << 1;
        __syncthreads();
        len = block_broadcast(m.len);
        const bool last = !step && first + STRETCH >= a.batch.rows;
        if (len <= FEW_THREADS && !last) continue;
        write_reduced(len);
        len = 0;
        if (!last) clear();
      }
    }
    block_count(&a.report.status->keys, added);
    a.report.finish();
  }
};

template <class K, class V> DEVICE void write_few(const DirectArguments& a) {
  __shared__ typename FewWriter<K, V>::Memory memory;
  FewWriter<K, V>{a, memory}.run();
}
SHAPE_KERNELS(write_few, DirectArguments, FEW_THREADS, 1, write_few)
