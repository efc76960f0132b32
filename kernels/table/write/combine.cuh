// Combines the values of one key from many threads at once, under an order-independent rule.
#pragma once
#include "../locate.cuh"
#include "rows.cuh"

template <class V> DEVICE void combine_by_swaps(Rule rule, V* at, V seen, V given) {
  for (V wanted; (wanted = combine(rule, seen, given)) != seen;) {
    V found = atomicCAS(at, seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}

// `seen` is an earlier value of `*at`, and may be stale.
template <class V> DEVICE void combine_atomically(Rule rule, V* at, V seen, V given) {
  if constexpr (WIDTH<V>) {
    using Signed = typename Numbers<V>::Signed;
    using Float = typename Numbers<V>::Float;
    if (rule == Rule::Sum) {
      atomicAdd(at, given);
    } else if (rule == Rule::Min) {
      if (Signed(given) < Signed(seen)) atomicMin(reinterpret_cast<Signed*>(at), Signed(given));
    } else if (rule == Rule::Max) {
      if (Signed(given) > Signed(seen)) atomicMax(reinterpret_cast<Signed*>(at), Signed(given));
    } else if (rule != Rule::FloatSum) {
      combine_by_swaps(rule, at, seen, given);
    } else if (WIDTH<V> == 8 || (given & ~Numbers<V>::SIGN) >= 27u << 23) {
      atomicAdd(reinterpret_cast<Float*>(at), same_bits<Float>(given));
    } else {
      // The 32-bit atomic flushes subnormal numbers to zero, which shows only when adding less than 2^-100.
      combine_by_swaps(rule, at, atomicOr(at, V(0)), given);
    }
  }
}

// Combines the rows of a key that many lanes of the warp hold, so that they do not queue for one slot. Returns whether
// this lane still has a row.
template <class K, class V> DEVICE bool combine_in_warp(Rule rule, Pair<K, V>& pair, bool active) {
  constexpr u32 WORTH_IT = 4;
  for (u32 open = __ballot_sync(ALL_LANES, active); open;) {
    u32 leader = __ffs(open) - 1;
    K key = __shfl_sync(ALL_LANES, pair.key, leader);
    bool peer = open >> lane_index() & 1 && pair.key == key;
    u32 peers = __ballot_sync(ALL_LANES, peer);
    if (__popc(peers) < WORTH_IT) break;
    if constexpr (WIDTH<V>) {
      V value = peer ? pair.value : neutral<V>(rule);
      for (u32 distance = 1; distance < WARP; distance *= 2)
        value = combine(rule, value, __shfl_xor_sync(ALL_LANES, value, distance));
      if (peer) pair.value = value;
    }
    active &= !peer || lane_index() == leader;
    open &= ~peers;
  }
  return active;
}

// Tables with linear probing in shared memory. The key of all ones has an extra slot at the end. The threads take turns
// among several copies, so that few keys do not make them queue. The copies are interleaved, slot by slot.
EXPORTED struct SharedLayout {
  u32 slots, copies;  // `copies` is a power of two

  DEVICE u32 entries() const { return (slots + 1) * copies; }
};

template <class K, class V> struct SharedTable {
  K* keys;
  V* values;
  SharedLayout layout;

  // In the launch's dynamic shared memory, with the wider column first.
  static DEVICE SharedTable dynamic(SharedLayout layout) {
    u8* memory = static_cast<u8*>(dynamic_shared_memory());
    const u32 keys_at = WIDTH<K> < WIDTH<V> ? layout.entries() * WIDTH<V> : 0;
    const u32 values_at = WIDTH<K> < WIDTH<V> ? 0 : layout.entries() * WIDTH<K>;
    return {reinterpret_cast<K*>(memory + keys_at), reinterpret_cast<V*>(memory + values_at), layout};
  }

  DEVICE void clear(Rule rule) const {
    for (u32 entry = threadIdx.x; entry < layout.entries(); entry += blockDim.x) {
      keys[entry] = EMPTY<K>;
      if constexpr (WIDTH<V>) values[entry] = neutral<V>(rule);
    }
  }

  struct Added {
    bool found, is_new;
    u32 entry;
  };

  // Either all rows of a key find a slot in one copy or none does, provided that they use the same `probes`.
  DEVICE Added add(Rule rule, Pair<K, V> pair, u64 seed, u32 probes) const {
    const K key = stored_key(pair.key);
    const u32 copy = threadIdx.x & (layout.copies - 1), end = layout.slots * layout.copies;
    const u32 slot = pair.key == EMPTY<K> ? layout.slots : __umulhi(hash_of(pair.key, seed).stride, layout.slots);
    u32 entry = slot * layout.copies + copy;
    K found;
    for (;; entry = entry + layout.copies < end ? entry + layout.copies : copy) {
      if ((found = load_fresh(keys + entry)) == EMPTY<K>) found = atomicCAS(keys + entry, EMPTY<K>, key);
      if (found == key || found == EMPTY<K>) break;
      if (--probes == 0) return {};
    }
    if constexpr (WIDTH<V>) {
      const bool sums = rule == Rule::Sum || rule == Rule::FloatSum;
      combine_atomically(rule, values + entry, sums ? V() : load_fresh(values + entry), pair.value);
    }
    return {true, found == EMPTY<K>, entry};
  }

  DEVICE bool holds(u32 entry) const { return entry < layout.entries() && keys[entry] != EMPTY<K>; }

  DEVICE Pair<K, V> get(u32 entry) const {
    Pair<K, V> pair = {entry >= layout.slots * layout.copies ? EMPTY<K> : keys[entry], {}};
    if constexpr (WIDTH<V>) pair.value = values[entry];
    return pair;
  }
};
