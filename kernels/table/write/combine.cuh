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

// Calls `action(rule)`, with a constant for the commonest rules. Those get a copy of the code that does not branch on
// it.
template <class V, class Action> DEVICE void with_constant(Rule rule, Action action) {
  if (WIDTH<V> && rule == Rule::Sum) action(Rule::Sum);
  else if (WIDTH<V> == 8 && rule == Rule::FloatSum) action(Rule::FloatSum);
  else if (WIDTH<V> == 4 && rule == Rule::Min) action(Rule::Min);
  else if (WIDTH<V> == 4 && rule == Rule::Max) action(Rule::Max);
  else action(rule);
}

// Shared memory has no 64-bit addition, only a loop of compare-and-swaps. Two 32-bit additions are faster.
DEVICE void add_by_halves(u64* at, u64 given) {
  u32* halves = reinterpret_cast<u32*>(at);
  const u32 carry = atomicAdd(halves, u32(given)) > ~u32(given);
  if (u32 high = u32(given >> 32) + carry) atomicAdd(halves + 1, high);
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
