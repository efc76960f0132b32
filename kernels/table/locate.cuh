// Finding one key in global memory, for kernels in which no key moves.
#pragma once
#include "layout.cuh"

template <class K, class V> struct Location {
  Bucket<K, V>* bucket;  // null if the key is absent
  int slot;
  bool stashed;
};

template <class K, class V> DEVICE Location<K, V> locate_in_stash(const Table& table, K key, Hash hash) {
  u32 at = table.stash_home(hash);
  for (u32 left = table.stash.buckets; left; left--) {
    Bucket<K, V>* bucket = table.stash.at<K, V>(at);
    if (int slot = bucket->fresh_keys().slot_of(key); slot >= 0) return {bucket, slot, true};
    if (!is_marked(table.stash.marks, at)) break;
    at = at + 1 < table.stash.buckets ? at + 1 : 0;
  }
  return {};
}

// The key as a bucket stores it. The key of all ones means "empty", so the sentinel bucket stores it as 0.
template <class K> DEVICE K stored_key(K key) { return key == EMPTY<K> ? 0 : key; }

// The key's home bucket. For the key of all ones it is the sentinel bucket, which has no mark.
template <class K> DEVICE u32 first_bucket(const Table& table, K key, Hash hash) {
  return key == EMPTY<K> ? table.main.buckets : table.home_bucket(hash);
}

template <class K, class V> DEVICE Location<K, V> locate(const Table& table, K key) {
  Hash hash = hash_of(key, table.seed);
  for (u32 choice = 0, at = first_bucket(table, key, hash); choice < table.choices;
       choice++, at = table.next_bucket(at, hash)) {
    Bucket<K, V>* bucket = table.main.at<K, V>(at);
    if (int slot = bucket->fresh_keys().slot_of(stored_key(key)); slot >= 0) return {bucket, slot, false};
    if (key == EMPTY<K> || !is_freshly_marked(table.main.marks, at)) return {};
  }
  return locate_in_stash<K, V>(table, key, hash);
}
