// Takes the pairs out of the slots that users' kernels have filled. It streams through them once.
#pragma once
#include "layout.cuh"

EXPORTED constexpr u32 WRITER_SLOTS_THREADS = 512, WRITER_SLOTS_ITEMS = 8;

EXPORTED struct WriterSlotsArguments {
  const void* slots;
  void *keys, *values;
  u64* count;
  u64 slot_count;  // without the last, which is for the key of all ones
  u64 vacant, pairs;
};

template <class K, class V> struct alignas(Bucket<K, V>::Shape::WRITER_SLOT_BYTES) WriterSlot {
  K key;
  alignas(Bucket<K, V>::Shape::WRITER_SLOT_BYTES / 2) V value;
};
template <class K> struct WriterSlot<K, None> {
  K key;
};

template <class K, class V> DEVICE void export_writer_slots(const WriterSlotsArguments& a) {
  const auto read = [&](u64 at) {
    WriterSlot<K, V> slot = static_cast<const WriterSlot<K, V>*>(a.slots)[at];
    slot.key ^= K(~a.vacant);
    return slot;
  };
  const u64 first = u64(blockIdx.x) * WRITER_SLOTS_ITEMS * WRITER_SLOTS_THREADS + threadIdx.x;
  WriterSlot<K, V> slots[WRITER_SLOTS_ITEMS];
  u32 held = 0;
  UNROLL
  for (u32 item = 0; item < WRITER_SLOTS_ITEMS; item++)
    slots[item] = read(least(first + item * WRITER_SLOTS_THREADS, a.slot_count));
  UNROLL
  for (u32 item = 0; item < WRITER_SLOTS_ITEMS; item++)
    held |= u32(first + item * WRITER_SLOTS_THREADS < a.slot_count && slots[item].key != EMPTY<K>) << item;
  const auto store = [&](u64 at, K key, const WriterSlot<K, V>& slot) {
    static_cast<K*>(a.keys)[at] = key;
    if constexpr (WIDTH<V>) static_cast<V*>(a.values)[at] = slot.value;
  };
  append_chosen<WRITER_SLOTS_ITEMS>(a.count, held, [&](u32 item, u64 at) { store(at, slots[item].key, slots[item]); });
  if (first > 0) return;
  if (const auto last = read(a.slot_count); last.key != EMPTY<K>) store(a.pairs - 1, EMPTY<K>, last);
}
SHAPE_KERNELS(export_writer_slots, WriterSlotsArguments, WRITER_SLOTS_THREADS, 2, export_writer_slots)
