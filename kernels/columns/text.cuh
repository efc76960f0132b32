// Copies texts in the order of their records: the long ones to another heap, or all into Arrow's offsets and bytes. The
// records are read twice, first to add up each tile's size, and the heap once.
#pragma once
#include "field.cuh"

EXPORTED constexpr u32 TEXT_THREADS = 256;

EXPORTED struct TextArguments {
  Field records;
  u64 rows;
  u64* tile_sizes;  // the kernels that measure write them, and the others take their prefix sums
  void* out;
  u64 first;  // the number of the first word in `out`, or the offset that its first byte has
  Field ends;
};

DEVICE Element own_record(const TextArguments& a) {
  Element record[1] = {};
  if (thread_in_grid() < a.rows) a.records.load({thread_in_grid()}, record);
  return record[0];
}

DEVICE void measure_text(const TextArguments& a) {
  const u64 words = block_prefix(u64(own_record(a).heap_words())).total;
  if (threadIdx.x == 0) a.tile_sizes[blockIdx.x] = words;
}
KERNEL(measure_text, TextArguments, TEXT_THREADS, 8, measure_text)

DEVICE void copy_text(const TextArguments& a) {
  const Element record = own_record(a);
  const u32 words = record.heap_words();
  const u64 start = a.tile_sizes[blockIdx.x] + block_prefix(u64(words)).before;
  sum_over_words({a.records.heap + (words ? record.high : 0), static_cast<u64*>(a.out) + start, words},
                 [](const Words& text, u32 index) { return text.other[index] = __ldg(text.own + index), 0; });
  if (words) a.records.store(thread_in_grid(), {record.low, a.first + start});
}
KERNEL(copy_text, TextArguments, TEXT_THREADS, 4, copy_text)

DEVICE void measure_bytes(const TextArguments& a) {
  const u64 bytes = block_prefix(u64(own_record(a).bytes())).total;
  if (threadIdx.x == 0) a.tile_sizes[blockIdx.x] = bytes;
}
KERNEL(measure_bytes, TextArguments, TEXT_THREADS, 8, measure_bytes)

DEVICE void store_bytes(u8* to, u64 word, u32 bytes) {
  for (u32 at = 0; at < bytes; at++) to[at] = word >> 8 * at;
}

DEVICE void pack_text(const TextArguments& a) {
  const Element record = own_record(a);
  const u32 bytes = record.bytes(), whole_words = record.heap_words() ? bytes / 8 : 0;
  const u64 start = a.tile_sizes[blockIdx.x] + block_prefix(u64(bytes)).before;
  u8* out = static_cast<u8*>(a.out) + start;
  const u64* words = a.records.heap + (whole_words ? record.high : 0);
  sum_over_words({words, reinterpret_cast<u64*>(out), whole_words}, [](const Words& text, u32 index) {
    return store_bytes(reinterpret_cast<u8*>(text.other) + 8ull * index, __ldg(text.own + index), 8), 0;
  });
  if (!whole_words) {
    store_bytes(out, record.low >> 32, least(bytes, 4u));
    store_bytes(out + 4, record.high, bytes - least(bytes, 4u));
  } else if (bytes % 8) {
    store_bytes(out + 8ull * whole_words, words[whole_words], bytes % 8);
  }
  if (thread_in_grid() < a.rows) a.ends.store(thread_in_grid(), {a.first + start + bytes, 0});
}
KERNEL(pack_text, TextArguments, TEXT_THREADS, 4, pack_text)
