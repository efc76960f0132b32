// Where the pairs of a reduction go: to a list, or straight to the bins from which a table's segments are built.
#pragma once
#include "rows.cuh"

EXPORTED struct Reduced {
  PairList list;  // with `segments`, it takes only what they have no room for
  // Unless `rows` is null, a bin for each segment of a table with this seed. If the reduction goes by the same seed, a
  // warp's pairs belong to only a few segments.
  Bins segments;
  u64 seed;
  // If `value_bytes` is not 0, the reduced values are row numbers, and the result gets those rows' values from
  // `source`. Fetching them here hides the random reads behind other work.
  Batch source;
  u32 value_bytes;

  // Takes the pairs that have a bit in `held`. The whole block calls this.
  template <class K, class V, u32 ITEMS> DEVICE void append(const Pair<K, V> (&pairs)[ITEMS], u32 held) const {
    if constexpr (WIDTH<V> == 4) {
      if (value_bytes == 4) return append_rows<u32>(pairs, held);
      if (value_bytes == 8) return append_rows<u64>(pairs, held);
    }
    append_as_they_are(pairs, held);
  }

  template <class V, class K, u32 ITEMS> DEVICE void append_rows(const Pair<K, u32> (&rows)[ITEMS], u32 held) const {
    Pair<K, V> pairs[ITEMS] = {};
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (held >> item & 1) pairs[item] = {rows[item].key, source.value<V>(rows[item].value)};
    append_as_they_are(pairs, held);
  }

  template <class K, class V, u32 ITEMS>
  DEVICE void append_as_they_are(const Pair<K, V> (&pairs)[ITEMS], u32 held) const {
    if (!segments.rows)
      return append_chosen<ITEMS>(list.len, held, [&](u32 item, u32 at) { list.set(at, pairs[item]); });
    u32 bins[ITEMS] = {}, any_bin = 0, peers[ITEMS], first[ITEMS] = {};
    auto store = [&](u32 item, u32 at) {
      if (at < segments.room) segments.at<K, V>(bins[item])[at] = Row<K, V>::of(pairs[item]);
      else list.push(pairs[item]);
    };
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      bins[item] = ~0u;
      if (held >> item & 1) any_bin = bins[item] = __umulhi(hash_of(pairs[item].key, seed).place, segments.count);
    }
    const u32 lanes = __ballot_sync(ALL_LANES, held);
    if (!lanes) return;
    // Atomics on one cursor queue up, so a warp whose pairs all have the same bin makes only one.
    any_bin = __shfl_sync(ALL_LANES, any_bin, __ffs(lanes) - 1);
    bool mixed = false;
    UNROLL
    for (u32 bin : bins) mixed |= bin != any_bin && bin != ~0u;
    if (!__any_sync(ALL_LANES, mixed))
      return store_chosen<ITEMS>(warp_reserve(segments.cursors + any_bin, warp_sum(__popc(held))), held, store);

    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      peers[item] = __match_any_sync(ALL_LANES, bins[item]);
      if (held >> item & 1 && !(peers[item] & lanes_below()))
        first[item] = atomicAdd(segments.cursors + bins[item], u32(__popc(peers[item])));
    }
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      const u32 at = __shfl_sync(ALL_LANES, first[item], __ffs(peers[item]) - 1) + __popc(peers[item] & lanes_below());
      if (held >> item & 1) store(item, at);
    }
  }
};
