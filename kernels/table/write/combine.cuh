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

// Linear probing in shared memory. The key of all ones has the extra slot at the end.
template <class K, class V, u32 SLOTS> struct SharedTable {
  K keys[SLOTS + 1];
  V values[WIDTH<V> ? SLOTS + 1 : 1];

  DEVICE void clear(Rule rule) {
    for (u32 slot = threadIdx.x; slot <= SLOTS; slot += blockDim.x) {
      keys[slot] = EMPTY<K>;
      if constexpr (WIDTH<V>) values[slot] = neutral<V>(rule);
    }
  }

  struct Entry {
    bool found, is_new;
    u32 slot;
  };

  // Either all rows of a key find a slot or none does, provided that they use the same `probes`.
  DEVICE Entry add(Rule rule, Pair<K, V> pair, u64 seed, u32 probes) {
    u32 slot = pair.key == EMPTY<K> ? SLOTS : __umulhi(hash_of(pair.key, seed).stride, SLOTS);
    for (K key = stored_key(pair.key); probes; probes--, slot = (slot + 1) % SLOTS) {
      if (K found = atomicCAS(keys + slot, EMPTY<K>, key); found == EMPTY<K> || found == key) {
        if constexpr (WIDTH<V>) combine_atomically(rule, values + slot, neutral<V>(rule), pair.value);
        return {true, found == EMPTY<K>, slot};
      }
    }
    return {};
  }

  DEVICE bool holds(u32 slot) const { return slot <= SLOTS && keys[slot] != EMPTY<K>; }
  DEVICE Pair<K, V> get(u32 slot) const { return {slot == SLOTS ? EMPTY<K> : keys[slot], values[WIDTH<V> ? slot : 0]}; }
};
