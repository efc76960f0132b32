// The table's buckets and segments, over the layout that the header for users' kernels defines.
#pragma once
#include "../../include/jcuhash_view.cuh"
#include "../primitives/widths.cuh"

namespace layout = jcuhash::layout;
using layout::Hash, layout::hash_of, layout::is_marked;

constexpr u32 MAX_SEGMENT_BUCKETS = 512, MAX_CHOICES = 5;

template <class K, class V> struct Pair {
  K key;
  V value;
};

// A bucket's keys, in registers.
template <class K, u32 SLOTS> struct BucketKeys {
  static constexpr u32 PARTS = (SLOTS * sizeof(K) + 15) / 16;
  union {
    uint4 parts[PARTS];
    K keys[PARTS * 16 / sizeof(K)];
  };

  // The first slot that holds `key`, or -1.
  DEVICE int slot_of(K key) const {
    int found = -1;
    UNROLL
    for (int slot = SLOTS - 1; slot >= 0; slot--) found = keys[slot] == key ? slot : found;
    return found;
  }
};

template <class K, class V> struct Bucket {
  using Shape = layout::Shape<WIDTH<K>, WIDTH<V>>;
  static constexpr u32 SLOTS = Shape::SLOTS, FIRST_VALUE = Shape::FIRST_VALUE;
  using Keys = BucketKeys<K, SLOTS>;
  uint4 parts[4];

  DEVICE K& key(u32 slot) { return reinterpret_cast<K*>(parts)[slot]; }
  DEVICE V& value(u32 slot) { return reinterpret_cast<V*>(reinterpret_cast<u8*>(parts) + FIRST_VALUE)[slot]; }

  DEVICE Pair<K, V> get(u32 slot) {
    if constexpr (WIDTH<V>) return {key(slot), value(slot)};
    else return {key(slot), {}};
  }

  DEVICE void set_value(u32 slot, V to) {
    if constexpr (WIDTH<V>) value(slot) = to;
  }

  DEVICE void set(u32 slot, Pair<K, V> pair) {
    key(slot) = pair.key;
    set_value(slot, pair.value);
  }

  // Bypasses L1 and reads from L2, where the compare-and-swaps that claim slots happen.
  DEVICE Keys fresh_keys() const {
    Keys got;
    UNROLL
    for (u32 part = 0; part < Keys::PARTS; part++) got.parts[part] = __ldcg(parts + part);
    return got;
  }
};

// Buckets in shared memory. The four 16-byte parts are permuted by bucket number (swizzled), so that keys spread over
// all banks and each lane of a warp can read its own bucket without bank conflicts.
template <class K, class V, u32 BUCKETS> struct SharedBuckets {
  static constexpr u32 SLOTS = Bucket<K, V>::SLOTS;
  uint4 parts[BUCKETS * 4];

  template <class T> DEVICE T& at(u32 bucket, u32 byte) {
    return *reinterpret_cast<T*>(reinterpret_cast<u8*>(parts) + (bucket * 64 + (byte ^ (bucket * 8 & 48))));
  }

  DEVICE uint4& part(u32 bucket, u32 part) { return at<uint4>(bucket, part * 16); }
  DEVICE K& key(u32 bucket, u32 slot) { return at<K>(bucket, slot * WIDTH<K>); }
  DEVICE V& value(u32 bucket, u32 slot) { return at<V>(bucket, Bucket<K, V>::FIRST_VALUE + slot * WIDTH<V>); }

  DEVICE Pair<K, V> get(u32 bucket, u32 slot) {
    if constexpr (WIDTH<V>) return {key(bucket, slot), value(bucket, slot)};
    else return {key(bucket, slot), {}};
  }

  DEVICE void set(u32 bucket, u32 slot, Pair<K, V> pair) {
    key(bucket, slot) = pair.key;
    if constexpr (WIDTH<V>) value(bucket, slot) = pair.value;
  }

  DEVICE BucketKeys<K, SLOTS> keys(u32 bucket) {
    BucketKeys<K, SLOTS> got;
    UNROLL
    for (u32 index = 0; index < got.PARTS; index++) got.parts[index] = part(bucket, index);
    return got;
  }
};

DEVICE bool is_freshly_marked(const u32* marks, u32 bucket) { return __ldcg(marks + bucket / 32) >> bucket % 32 & 1; }
DEVICE void set_mark(u32* marks, u32 bucket) { atomicOr(marks + bucket / 32, 1u << bucket % 32); }

// A table's buckets or a stash's, followed by the sentinel bucket.
EXPORTED struct BucketArray {
  void* memory;
  u32* marks;
  u32 buckets;

  template <class K, class V> DEVICE Bucket<K, V>* at(u32 bucket) const {
    return static_cast<Bucket<K, V>*>(memory) + bucket;
  }
};

// One of a key's candidate buckets, and its position in the probe order (0 is the home bucket).
struct Candidate {
  u32 bucket, choice;
};

EXPORTED struct Table {
  BucketArray main, stash;  // a missing stash has no buckets
  u64 seed;
  u32 segment_bits, choices, eviction_steps;

  DEVICE u32 home_bucket(Hash hash) const { return layout::home_bucket(hash, main.buckets); }
  DEVICE u32 stash_home(Hash hash) const { return layout::stash_home(hash, stash.buckets); }
  DEVICE u32 within_segment() const { return (1u << segment_bits) - 1; }

  DEVICE u32 later_bucket(u32 bucket, Hash hash, u32 steps) const {
    return layout::later_bucket(bucket, hash, segment_bits, steps);
  }

  DEVICE u32 next_bucket(u32 bucket, Hash hash) const { return later_bucket(bucket, hash, 1); }

  // Which of the key's candidates `bucket` is. Only the bucket's position within its segment is compared.
  DEVICE Candidate candidate_at(u32 bucket, Hash hash) const {
    Candidate at = {home_bucket(hash), 0};
    while ((at.bucket ^ bucket) & within_segment()) at = {next_bucket(at.bucket, hash), at.choice + 1};
    return at;
  }

  // Where a key evicted from `bucket` goes: to its next candidate, or back to its home bucket after the last.
  DEVICE Candidate move_on(u32 bucket, Hash hash) const {
    u32 home = home_bucket(hash);
    if (choices == 2)
      return (home ^ bucket) & within_segment() ? Candidate{home, 0} : Candidate{next_bucket(home, hash), 1};
    Candidate at = candidate_at(bucket, hash);
    return at.choice + 1 < choices ? Candidate{next_bucket(at.bucket, hash), at.choice + 1} : Candidate{home, 0};
  }
};

// The slot to evict. It varies with the key and the step, so that eviction chains do not cycle.
template <u32 SLOTS> DEVICE u32 victim_slot(u64 key, u32 step) {
  return __umulhi((u32(key) + u32(key >> 32) + step) * 0x9e3779b1u, SLOTS);
}
