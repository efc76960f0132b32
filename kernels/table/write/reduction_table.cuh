// The table in which the rows of a key meet, in shared or in global memory. It only grows, and no key moves.
//
// Keys lie apart from values, in buckets of 16 bytes, so one load nearly always finds a key and a warp's lanes stay
// together. A key whose bucket is full goes to the next. The key of all ones has an extra bucket at the end.
#pragma once
#include "combine.cuh"

EXPORTED constexpr u32 REDUCTION_BUCKET_BYTES = 16;

EXPORTED struct ReductionLayout {
  u32 buckets;
  u32 probes;  // how many buckets a search reads before it gives up
  // A key has this many values, a power of two. Threads take turns among them, so that few keys do not make them queue.
  u32 copies;
};

enum class Space { Shared, Global };

template <class K, class V, Space SPACE> struct ReductionTable {
  static constexpr u32 WAYS = REDUCTION_BUCKET_BYTES / sizeof(K), NO_SLOT = ~0u;
  using Keys = BucketKeys<K, WAYS>;

  void* memory;
  ReductionLayout layout;
  u64 seed;
  Rule rule;

  DEVICE u32 slots() const { return (layout.buckets + 1) * WAYS; }
  DEVICE u32 copies() const { return SPACE == Space::Shared ? layout.copies : 1; }
  DEVICE K* keys() const { return static_cast<K*>(memory); }
  DEVICE V* values() const { return reinterpret_cast<V*>(keys() + slots()); }
  DEVICE V* own_value(u32 slot) const { return values() + slot * copies() + (threadIdx.x & (copies() - 1)); }

  // This is thread number `thread` of the `threads` that clear the table.
  DEVICE void clear(u32 thread, u32 threads) const {
    for (u32 bucket = thread; bucket <= layout.buckets; bucket += threads)
      static_cast<uint4*>(memory)[bucket] = {~0u, ~0u, ~0u, ~0u};
    if constexpr (WIDTH<V>)
      for (u32 at = thread; at < slots() * copies(); at += threads) values()[at] = neutral<V>(rule);
  }

  // The keys of one partition have nearly the same `place`, so a block's table goes by the hash's other half.
  DEVICE u32 home(K key) const {
    const Hash hash = hash_of(key, seed);
    return key == EMPTY<K> ? layout.buckets
                           : __umulhi(SPACE == Space::Shared ? hash.stride : hash.place, layout.buckets);
  }

  // The copy may be stale. That is harmless, since a slot is set only once, and an empty one is checked by an atomic.
  DEVICE Keys load(u32 bucket, bool past_l1 = false) const {
    const uint4* at = static_cast<const uint4*>(memory) + bucket;
    return {{{SPACE == Space::Shared ? *at : past_l1 ? __ldcg(at) : __ldca(at)}}};
  }

  DEVICE u32 next(u32 bucket) const { return bucket + 1 < layout.buckets ? bucket + 1 : 0; }

  struct Place {
    u32 slot;
    bool is_new;
  };

  // The key's slot, which it takes if need be. Either all rows of a key get a slot or none does.
  DEVICE Place find_or_claim(K given) const {
    const K key = stored_key(given);
    for (u32 bucket = home(given), probes = layout.probes;; bucket = next(bucket)) {
      const Keys held = load(bucket);
      if (int way = held.slot_of(key); way >= 0) return {bucket * WAYS + way, false};
      for (u32 way = held.slot_of(EMPTY<K>); way < WAYS; way++)
        if (K found = atomicCAS(keys() + bucket * WAYS + way, EMPTY<K>, key); found == EMPTY<K> || found == key)
          return {bucket * WAYS + way, found != key};
      if (--probes == 0) return {NO_SLOT, false};
    }
  }

  // The key's slot, or `NO_SLOT`, in a table that has an empty slot and no longer changes.
  DEVICE u32 find(K key) const {
    for (u32 bucket = home(key);; bucket = next(bucket)) {
      const Keys held = load(bucket);
      if (int way = held.slot_of(stored_key(key)); way >= 0) return bucket * WAYS + way;
      if (held.keys[WAYS - 1] == EMPTY<K>) return NO_SLOT;
    }
  }

  // What `combine_into` needs to know of the value: a minimum or a maximum seldom changes, and a read is cheaper.
  DEVICE V peek(Place place) const {
    if constexpr (WIDTH<V>) {
      if (rule != Rule::Sum && rule != Rule::FloatSum) {
        if (SPACE == Space::Shared) return load_fresh(own_value(place.slot));
        return place.is_new ? neutral<V>(rule) : __ldcg(own_value(place.slot));
      }
    }
    return {};
  }

  DEVICE void combine_into(u32 slot, V seen, V given) const {
    if constexpr (WIDTH<V> == 8 && SPACE == Space::Shared) {
      if (rule == Rule::Sum) return add_by_halves(own_value(slot), given);
    }
    combine_atomically(rule, own_value(slot), seen, given);
  }

  // The whole warp calls this.
  DEVICE Place add(Pair<K, V> pair, bool active) const {
    const Place place = active ? find_or_claim(pair.key) : Place{NO_SLOT, false};
    reconverge();
    if (place.slot != NO_SLOT) combine_into(place.slot, peek(place), pair.value);
    reconverge();
    return place;
  }

  // Adds the pairs that have a bit in `open`, and returns those that got no slot. It is `add` for global memory: each
  // turn takes one step of every search, so that their loads and atomics are under way together.
  template <u32 ITEMS> DEVICE u32 add_all(const Pair<K, V> (&pairs)[ITEMS], u32 open) const {
    u32 at[ITEMS], placed = 0, is_new = 0;  // the slot, or while searching one in the bucket at hand
    for_each_bit<ITEMS>(open, [&](u32 item, u32) { at[item] = home(pairs[item].key) * WAYS; });
    for (u32 searching = open, stale = 0; searching;) {
      Keys held[ITEMS];
      K found[ITEMS];
      u32 claiming = 0;
      for_each_bit<ITEMS>(searching, [&](u32 item, u32 bit) { held[item] = load(at[item] / WAYS, stale & bit); });
      for_each_bit<ITEMS>(searching, [&](u32 item, u32 bit) {
        const K key = stored_key(pairs[item].key);
        const u32 bucket = at[item] / WAYS;
        if (int way = held[item].slot_of(key); way >= 0) {
          at[item] = bucket * WAYS + way, placed |= bit, searching ^= bit;
        } else if ((way = held[item].slot_of(EMPTY<K>)) >= 0) {
          at[item] = bucket * WAYS + way, claiming |= bit;
          found[item] = atomicCAS(keys() + at[item], EMPTY<K>, key);
        } else {
          at[item] = next(bucket) * WAYS;
          const u32 first = home(pairs[item].key);
          if (bucket - first + (bucket < first ? layout.buckets : 0) + 1 == layout.probes) searching ^= bit;
        }
      });
      for_each_bit<ITEMS>(claiming, [&](u32 item, u32 bit) {
        if (found[item] == EMPTY<K>) is_new |= bit;
        if (found[item] == EMPTY<K> || found[item] == stored_key(pairs[item].key)) placed |= bit, searching ^= bit;
      });
      stale = claiming;
    }
    reconverge();
    V seen[ITEMS];
    for_each_bit<ITEMS>(placed, [&](u32 item, u32 bit) { seen[item] = peek({at[item], bool(is_new & bit)}); });
    for_each_bit<ITEMS>(placed, [&](u32 item, u32) { combine_into(at[item], seen[item], pairs[item].value); });
    return open & ~placed;
  }

  DEVICE Pair<K, V> get(u32 slot) const {
    Pair<K, V> pair = {slot >= layout.buckets * WAYS ? EMPTY<K> : keys()[slot], {}};
    if constexpr (WIDTH<V>) {
      pair.value = values()[slot * copies()];
      for (u32 copy = 1; copy < copies(); copy++)
        pair.value = combine(rule, pair.value, values()[slot * copies() + copy]);
    }
    return pair;
  }

  // Reads the slots that lie `step` apart from `first` on. Returns a bit for each that holds a pair.
  template <u32 ITEMS> DEVICE u32 get_all(Pair<K, V> (&pairs)[ITEMS], u32 first, u32 step) const {
    u32 held = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      held |= u32(first + item * step < slots() && keys()[first + item * step] != EMPTY<K>) << item;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (held >> item & 1) pairs[item] = get(first + item * step);
    return held;
  }
};
