// Writes a small batch, which may have duplicates, in one launch. Every block reads all keys and keeps those of the
// segments that it owns. It reduces them in shared memory, then writes them as direct.cuh does, with barriers instead
// of separate launches. A block with many keys takes several turns, so a later turn must find the pairs that an earlier
// one left unplaced.
#pragma once
#include "combine.cuh"
#include "direct.cuh"

constexpr u32 FEW_THREADS = 1024;

template <class K, class V> struct FewWriter {
  // `reduced` is flushed once it has more than FEW_THREADS keys, so it never holds more than twice that.
  static constexpr u32 SLOTS = 2560, VISITORS = 512, CHAINS = 256;

  struct Memory {
    K keys[SLOTS + 1];  // of `reduced`
    V values[WIDTH<V> ? SLOTS + 1 : 1];
    u16 taken[2 * FEW_THREADS];  // the slots of `reduced` in use
    u32 visitor[VISITORS];       // per bucket, its last eviction round
    u32 chains[CHAINS];          // per hash, 1 + the index of this block's last unplaced pair
    u32 len;
  };

  const DirectArguments& a;
  Memory& m;
  const SharedTable<K, V> reduced = {m.keys, m.values, {SLOTS, 1}};
  // First and Last are computed as the minimum and maximum of the key's row numbers.
  const bool by_row = a.rule == Rule::First || a.rule == Rule::Last;
  const Rule rule = !by_row ? a.rule : a.rule == Rule::First ? Rule::Min : Rule::Max;
  u32 round = 0, added = 0;

  DEVICE void clear() {
    reduced.clear(rule);
    if (threadIdx.x == 0) m.len = 0;
    __syncthreads();
  }

  // Adds the row to `reduced` if this block owns its segment. Returns whether its key is new there.
  DEVICE bool take(u32 row, K key) {
    u32 segment = a.table.home_bucket(hash_of(key, a.table.seed)) >> a.table.segment_bits;
    bool own = row < a.batch.rows &&
               __umulhi(segment, a.blocks_per_segment) + segment * (a.blocks_per_segment == 0) == blockIdx.x;
    Pair<K, V> pair = {key, {}};
    if constexpr (WIDTH<V>) {
      if (own) pair.value = by_row ? row : a.batch.value<V>(row);
    }
    if (!combine_in_warp(rule, pair, own)) return false;
    auto row_added = reduced.add(rule, pair, a.table.seed, SLOTS);
    if (row_added.is_new) m.taken[atomicAdd(&m.len, 1u)] = row_added.entry;
    return row_added.is_new;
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
    constexpr u32 ITEMS = 4;
    auto load = [&](u32 row) { return row < a.batch.rows ? __ldg(static_cast<const K*>(a.batch.keys) + row) : K(0); };
    K keys[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) keys[item] = load(item * FEW_THREADS + threadIdx.x);
    if (threadIdx.x < VISITORS) m.visitor[threadIdx.x] = 0;
    if (threadIdx.x < CHAINS) m.chains[threadIdx.x] = 0;
    clear();
    for (u32 first = 0, len = 0; first < a.batch.rows; first += FEW_THREADS) {
      K key = keys[0];
      UNROLL
      for (u32 item = 1; item < ITEMS; item++) keys[item - 1] = keys[item];
      keys[ITEMS - 1] = load(first + ITEMS * FEW_THREADS + threadIdx.x);
      len += __syncthreads_count(take(first + threadIdx.x, key));
      bool last = first + FEW_THREADS >= a.batch.rows;
      if (len <= FEW_THREADS && !last) continue;
      write_reduced(len);
      len = 0;
      if (!last) clear();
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
