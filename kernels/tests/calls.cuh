// What the tests have a thread do with the header for users' kernels. It is the same on a GPU, the emulator and the
// host.
#pragma once
#include "../../include/jcuhash_view.cuh"

EXPORTED constexpr u32 ARGUMENT_WORDS = 14;

// `Count` adds a row's value to its key's, through `find_or_insert`. `InsertOrCount` inserts in the rows that are even.
EXPORTED enum class UserCall : u32 { Find, Insert, Contains, Count, InsertOrCount, Index, Erase };

// The addresses are of 64-bit numbers, one for each row.
EXPORTED struct UserArguments {
  u64 words[ARGUMENT_WORDS];
  u64 keys, values, answers, rows;
  UserCall call;
};

template <class Class> DEVICE const Class& user_object(const UserArguments& a) {
  static_assert(sizeof(Class) <= sizeof a.words, "the words are all of its bytes");
  return *reinterpret_cast<const Class*>(a.words);
}

template <class K, class V> DEVICE u64 user_answer(const UserArguments& a, u64 row) {
  const K key = K(reinterpret_cast<const u64*>(a.keys)[row]);
  const auto& writer = user_object<jcuhash::Writer<K, V>>(a);
  if (a.call == UserCall::Contains) return writer.contains(key);
  if (a.call == UserCall::Index) return u64(user_object<jcuhash::Indexer<K>>(a).add(key));
  if (a.call == UserCall::Erase) return user_object<jcuhash::Eraser<K, V>>(a).erase(key);
  if constexpr (sizeof(V) < 4) {
    return a.call == UserCall::Find ? user_object<jcuhash::View<K>>(a).contains(key) : u64(writer.insert(key));
  } else {
    const V value = V(reinterpret_cast<const u64*>(a.values)[row]);
    if (a.call == UserCall::Find) return user_object<jcuhash::View<K, V>>(a).find(key, value);
    if (a.call == UserCall::Insert || (a.call == UserCall::InsertOrCount && row % 2 == 0))
      return u64(writer.insert(key, value));
    V* total = writer.find_or_insert(key);
    if (total) atomicAdd(total, value);
    return u64(total ? jcuhash::Outcome::Existing : jcuhash::Outcome::Failed);
  }
}
